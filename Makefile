# The first of these that is Python 3.11 or later.
PYTHON ?= $(firstword $(foreach name,python3 python python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $(name))))
BIN := .venv/bin
# The version that the published results were measured with.
TORCH := torch==2.13.0

.PHONY: demo test lint docs bench soak test-bounds test-ecosystem test-install

demo: .venv/installed
	out=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/lostcities train quick --out $$out && \
	$(BIN)/lostcities eval $$out --against heuristic --deals 2000

test: test-bounds
	$(BIN)/pytest -q -n 2 --dist worksteal

# Numba checks no bounds unless asked, so the core's tests also run with checks on.
test-bounds: .venv/installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/core tests/game tests/agents/test_search.py \
		--ignore tests/core/test_compiling.py -k "not every_view and not minimax"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed
	$(BIN)/python docs/generate.py

bench: .venv/installed
	$(BIN)/python benchmarks/stepping.py
	$(BIN)/python benchmarks/release.py
	$(BIN)/python benchmarks/workers.py
	$(BIN)/python benchmarks/league.py
	$(BIN)/python benchmarks/learning.py

soak: .venv/installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/python tests/soak.py --views 100000
	$(BIN)/python tests/soak.py

test-ecosystem: .venv/installed
	TORCH=$(TORCH) bash tests/ecosystem.sh

test-install: .venv/installed
	TORCH=$(TORCH) bash tests/install.sh

.venv/installed: pyproject.toml
	$(or $(PYTHON),$(error Python 3.11 or later is needed; name one with PYTHON=)) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_OPTIONS) $(TORCH) --editable '.[train,render,openspiel,dev]'
	touch $@
