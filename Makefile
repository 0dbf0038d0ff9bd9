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

.PHONY: diffusion diffusion-data

diffusion: diffusion-data
	$(MAKE) pipeline CONFIG=examples/diffusion.toml

diffusion-data: results/diffusion-data/train/labels.parquet results/diffusion-data/test/labels.parquet

results/diffusion-data/train/labels.parquet: | .venv-andi/installed
	.venv-andi/bin/python recipes/diffusion_data.py $(@D) --files 12 --seed 0

results/diffusion-data/test/labels.parquet: | .venv-andi/installed
	.venv-andi/bin/python recipes/diffusion_data.py $(@D) --files 2 --seed 1

# The simulator needs NumPy 1, which lightsift and the newest pyarrow refuse.
.venv-andi/installed:
	$(PYTHON) -m venv .venv-andi
	.venv-andi/bin/pip install --quiet andi-datasets==2.1.13 "numpy<2" pyarrow==20.0.0 ipython
	touch $@

.PHONY: model-variables

model-variables: .venv/installed
	$(BIN)/python -m recipes.variables

.PHONY: model-ztf-supernovae

model-ztf-supernovae: .venv/installed
	$(BIN)/python -m recipes.ztf_supernovae
