PYTHON ?= python3
CONFIG ?= examples/simulated.toml
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: pipeline test lint types docs bench

pipeline: .venv/installed
	$(BIN)/lightsift run $(CONFIG)

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed-test types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy needs the three source folders laid out as they are installed.
types: .venv/installed-test
	rm -rf build/types && mkdir -p build/types/lightsift
	cp -R pipeline/. models catalogs build/types/lightsift
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p lightsift

docs: .venv/installed
	$(BIN)/python recipes/settings_page.py
	$(BIN)/python -m lightsift.catalogs.schema docs/catalog.md

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-%: setup.cfg constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@
