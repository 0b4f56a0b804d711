#!/usr/bin/env bash
# Installs the committed project as users do, outside the checkout, and tests its lowest versions.
set -euo pipefail
project=$PWD
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"
install() { "$project/.venv/bin/python" -m venv "$1" && "$1/bin/pip" install --quiet --no-compile "${@:2}"; }

"$project/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir . "$project"
wheel=$(echo "$work"/lostcities_env-*.whl)

for source in "$wheel" "git+file://$project"; do
  rm -rf plain && install plain "$source"
  plain/bin/python -c 'import importlib.util as u; assert not u.find_spec("torch")'
  test -e plain/lib/python3*/site-packages/lostcities_env/py.typed
  chmod -R a-w plain
  plain/bin/lostcities eval champion --deals 50
  (plain/bin/lostcities train quick 2>&1 || true) | grep "'train' extra"
  chmod -R u+w plain
done

# The walk-through, inside a clone. The constraint only chooses the build of torch.
git clone --quiet "$project" clone
"$project/.venv/bin/python" clone/tests/walk_through.py >walk-through.sh
echo "$TORCH" >torch.txt
(cd clone && PIP_CONSTRAINT="$work/torch.txt" PIP_QUIET=1 bash ../walk-through.sh)
test -s clone/report.html
test -s clone/replay.html
rm -rf clone

# Every ">=" of pyproject.toml becomes "==", but for torch and the developers' tools.
sed '/^dev = /,$d' "$project/pyproject.toml" | grep -oE '"[a-z0-9_-]+>=[0-9.]+"' |
  grep -vE 'torch|hatchling' | tr -d '"' | sed 's/>=/==/' >lowest.txt
install lowest --constraint lowest.txt "$TORCH" "$wheel[train,render,minari,openspiel,dev]"
lowest/bin/lostcities train quick budget.turns=50000
cd "$project"
"$work/lowest/bin/pytest" -q -n 2 --dist worksteal -p no:cacheprovider
