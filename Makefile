PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# More for `make test` to install, such as a pinned torch.
PINS ?=

.PHONY: demo test lint bench

demo: $(VENV)/.compiled
	$(BIN)/vecsim run highway

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.compiled
	$(BIN)/python benchmarks/throughput.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev,learn,video,detr,cluster,sumo]" $(PINS)
	touch $@ $(VENV)/.base

# Set-up includes compiling the simulator, which a first run would otherwise wait for.
$(VENV)/.compiled: $(VENV)/.base $(wildcard vecsim/*/*.py)
	$(BIN)/python -c "import vecsim, tempfile; folder = tempfile.TemporaryDirectory(); \
	vecsim.run('highway', {'duration': '15 s', 'replications': 1}, out=folder.name, figures=False, quiet=True)"
	touch $@
