PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CODE := baselines benchmarks harness interface leaderboard loaders report stats studies

# Packages are compiled as they are first imported, which is far quicker than compiling them all.
unexport PYTHONDONTWRITEBYTECODE
# mypy follows setup.cfg's package_dir only in a strict editable install, which links each file. So
# the install depends on the folders, whose times change when a file is added.
INSTALL := $(BIN)/pip install -qq --no-compile --config-settings editable_mode=strict --editable
SOURCES := setup.cfg $(shell find $(CODE) -type d -not -name __pycache__)

.PHONY: demo test lint

demo: $(VENV)/base.stamp
	$(BIN)/bench demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal --durations 10 \
		--doctest-modules --pyargs tests earbench

lint: $(VENV)/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip

$(VENV)/base.stamp: $(SOURCES) | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/dev.stamp: $(SOURCES) | $(BIN)/pip
	$(INSTALL) ".[all,dev]"
	touch $@ $(VENV)/base.stamp
