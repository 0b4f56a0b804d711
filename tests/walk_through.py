"""Print the walk-through as one shell script, word for word, for `make test-install` to run."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"

print("set -ex")
for language, code in re.findall(r"(?ms)^```(python|sh|yaml)\n(.*?)^```", PAGE.read_text("utf-8")):
    named = re.match(r"# (\w+\.(?:py|yaml))\n", code)
    if named:
        print(f"cat >{named[1]} <<'END'\n{code}END")
    elif language == "python":
        print(f"python <<'END'\n{code}END")
    else:
        print(code)
