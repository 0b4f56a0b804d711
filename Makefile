# The first of these that is Python 3.11 or later.
PYTHON ?= $(firstword $(foreach name,python3 python python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $(name))))
BIN := .venv/bin
# The version that the published results were measured with.
TORCH := torch==2.13.0

.PHONY: demo test lint docs bench bench-peers soak test-ecosystem test-gpu test-install

demo: .venv/can-train
	out=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/lostcities train quick --out $$out && \
	$(BIN)/lostcities eval $$out --against heuristic --deals 2000

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist worksteal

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
	$(BIN)/python benchmarks/dataset.py
	$(BIN)/python benchmarks/device_waits.py

# JAX has no setting for its threads, so the process is held to one core.
bench-peers:
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet pgx==2.6.0 jaxmarl==0.2.0 jax==0.10.2 open_spiel==2.0.2 --editable .
	taskset --cpu-list 0 build/peers/bin/python benchmarks/peers.py

soak: .venv/installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/python tests/soak.py --views 100000
	$(BIN)/python tests/soak.py
	SOAK=1 $(BIN)/pytest -q tests/core/test_rules.py

test-ecosystem: .venv/installed
	TORCH=$(TORCH) bash tests/ecosystem.sh

test-gpu: .venv/installed
	$(BIN)/pytest -q -s tests/devices/cases.py

test-install: .venv/installed
	TORCH=$(TORCH) bash tests/install.sh

# The demo installs only what it runs. Everything else installs the tools for development too.
.venv/can-train: EXTRAS := train
.venv/installed: EXTRAS := train,render,minari,openspiel,dev
.venv/can-train .venv/installed: pyproject.toml
	$(or $(PYTHON),$(error Python 3.11 or later is needed; name one with PYTHON=)) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_OPTIONS) $(TORCH) --editable '.[$(EXTRAS)]'
	touch $@ .venv/can-train
