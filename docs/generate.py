"""Write the files that follow from the code: `make docs`. A test checks that they are current."""

import json
import re
from pathlib import Path

from lostcities_env._core import layout
from lostcities_env.training import Config

ROOT = Path(__file__).parents[1]


def parts_table(parts):
    rows = ["| index | name | range | meaning |", "|---|---|---|---|"]
    for part, span in zip(parts, layout.spans(parts).values(), strict=True):
        index = span.start if part.size == 1 else f"{span.start}-{span.stop - 1}"
        rows.append(f"| {index} | `{part.name}` | {part.low} to {part.high} | {part.meaning} |")
    return rows


def key_rows(schema, definitions, prefix=""):
    for name, key in schema["properties"].items():
        if "$ref" in key:
            yield from key_rows(definitions[key["$ref"].split("/")[-1]], definitions, f"{name}.")
            continue
        values = ", ".join(f"`{value}`" for value in key.get("enum", []))
        if "maximum" in key:
            low = key["minimum"] if "minimum" in key else f"above {key['exclusiveMinimum']}"
            values = f"{low} to {key['maximum']:,}"
        default = json.dumps(key["default"]).strip('"')
        yield f"| `{prefix}{name}` | `{default}` | {values} | {key['description']} |"


def with_tables(path, **tables):
    text = path.read_text("utf-8")
    for name, rows in tables.items():
        start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
        text = re.sub(
            f"{start}.*?{end}", start + "\n".join([*rows, end]), text, count=1, flags=re.S
        )
    return text


def generated():
    """What each file should hold."""
    schema = Config.model_json_schema()
    keys = ["| key | default | values | meaning |", "|---|---|---|---|"]
    config, observation = ROOT / "docs" / "config.md", ROOT / "docs" / "observation.md"
    return {
        ROOT / "configs" / "schema.json": json.dumps(schema, indent=2) + "\n",
        config: with_tables(config, keys=[*keys, *key_rows(schema, schema["$defs"])]),
        observation: with_tables(
            observation,
            color=parts_table(layout.COLOR_PARTS),
            table=parts_table(layout.TABLE_PARTS),
            hidden=parts_table(layout.HIDDEN_PARTS),
        ),
    }


if __name__ == "__main__":
    for file, content in generated().items():
        file.write_text(content, "utf-8")
