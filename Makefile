# cocotb has no build for Python 3.15, so the tests need the version in .python-version.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
# pip compiles what it installs, but not an editable package, which would then start more slowly.
COMPILE := $(BIN)/python -m compileall -q host sim hw

.PHONY: help demo install test slow lowest lint tools bench

help:  ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /make \1\t/p' Makefile

demo: .venv/host  ## train, then recognise on the virtual board; DATA=LIST uses real recordings
	$(BIN)/lipvox demo $(if $(DATA),"$(DATA)")

install: .venv/host  ## put .venv/bin/lipvox in place, with every extra
	$(BIN)/python -m pip install --quiet --editable '.[all]'

test: lint tools  ## lint and test; LIPVOX_DATA names the real recordings
	$(PYTEST) -m 'not slow'

slow: .venv/extras tools  ## the slowest tests, such as those of whole corpora and bitstreams
	$(PYTEST) -m slow

lowest: .venv/extras tools  ## test devices and media files at the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --compile-bytecode \
		--requirements pyproject.toml --extra window --extra plots --extra papers --editable . 'pytest>=9'
	.venv/lowest/bin/pytest $(patsubst %,tests/test_%.py,devices media_files recording listening) -k 'not board'

lint: .venv/extras  ## ruff and mypy alone
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

tools:  ## install the programs that the tests run
	@sh tests/install_tools.sh

bench: .venv/extras tools  ## measure every figure in the docs; needs LIPVOX_DATA and a few hours
	$(BIN)/python -m pip install --quiet --editable '.[peers]'
	@set -e; for benchmark in $$(grep -l --exclude=grid_lists.py '^if __name__' benchmarks/*.py); do \
		echo "== $$benchmark"; $(BIN)/python $$benchmark; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/host: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[sim]'
	$(COMPILE)
	touch $@

.venv/extras: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[all,test,bench]'
	$(COMPILE)
	touch .venv/host $@
