PYTHON ?= python3
BIN := .venv/bin

.PHONY: quickstart notebooks test test-all test-gem5 pins sanitise lint format benchmark docs layouts accuracy crosscheck compile_commands.json

quickstart: .venv/.teesim
	$(BIN)/teesim reproduce coffer/fig8 --no-packages

notebooks: .venv/.notebooks
	$(BIN)/jupyter notebook $(if $(NOTEBOOK),notebooks/$(NOTEBOOK).ipynb,notebooks)

test: .venv/.test
	$(BIN)/pytest -n auto

test-all: .venv/.test
	$(BIN)/pytest -n auto -m ""

test-gem5: .venv/.test
	$(if $(TEESIM_GEM5),,$(error set TEESIM_GEM5 to your gem5, as docs/guides/gem5.md says))
	$(BIN)/pytest -n auto -m "" tests/backends/gem5 tests/designs/*/test_on_gem5.py

pins: .venv/.teesim
	$(BIN)/python -m tests.support.pins

sanitise: .venv/.test
	TEESIM_SANITISE=1 $(BIN)/pytest -n auto tests/models tests/backends/spike tests/measure

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/python .ci/tidy.py

format: .venv/.lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

benchmark: .venv/.test
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/start_up.py --quickstart
	$(BIN)/python benchmarks/enclaves.py
	$(BIN)/python benchmarks/checker.py
	$(BIN)/python benchmarks/encryption.py
	$(BIN)/python benchmarks/sweeps.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/importances.py

docs: .venv/.teesim
	$(BIN)/python -c 'from teesim.workflows.listing import settings_page; print(settings_page(), end="")' > docs/reference/settings.md
	$(BIN)/python docs/python_page.py > docs/reference/python.md

layouts: .venv/.teesim
	$(BIN)/python -m teesim.build.layouts

accuracy: .venv/.teesim
	$(BIN)/teesim reproduce validation
	sed -i '/^## Against Linux/,$$!d' docs/validation/accuracy.md
	echo | cat results/validation/accuracy.md - docs/validation/accuracy.md > results/accuracy.md
	mv results/accuracy.md docs/validation/

crosscheck: .venv/.teesim
	$(BIN)/teesim reproduce crosscheck
	sed -i '/^## Against gem5/,$$d' docs/validation/accuracy.md
	cat results/crosscheck/crosscheck.md >> docs/validation/accuracy.md

C_FILES = $(shell find examples firmware models sim teesim tests workloads -name '*.[ch]' -o -name '*.cc')

compile_commands.json: .venv/.teesim
	$(BIN)/python .ci/compile_commands.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "teesim needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.teesim: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.test .venv/.lint .venv/.notebooks: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@ .venv/.teesim
