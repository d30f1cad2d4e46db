PYTHON ?= python3
BIN := .venv/bin
PYTEST_OPTIONS := --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-lowest lint docs reference

demo: .venv/installed
	$(BIN)/scenefit demo --out demo-results

test: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_OPTIONS)

# The same tests, with the oldest release of each dependency that pyproject.toml allows.
test-lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[dask,exr,films,heic,mat]'
	$(BIN)/uv pip freeze --quiet --python .venv-lowest --exclude-editable > .venv-lowest/lowest.txt
	$(BIN)/uv pip install --quiet --python .venv-lowest --constraint .venv-lowest/lowest.txt --editable '.[test]'
	.venv-lowest/bin/pytest $(PYTEST_OPTIONS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the manual as a site in build/docs/. A warning, such as a broken link, is an error.
docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs

# Writes schemas/ and the reference parts of the manual from the models.
reference: .venv/installed
	$(BIN)/python scripts/write_reference.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
