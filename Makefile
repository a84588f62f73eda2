PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-fast lint

demo: $(VENV)/.demo
	"$(BIN)/kubectl-kruise" demo

test: $(VENV)/.dev
	"$(BIN)/pytest" -n 2 --dist loadfile

test-fast: $(VENV)/.dev
	"$(BIN)/pytest" -m "not cluster"

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

$(VENV)/.demo: setup.cfg
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable ".[sandbox]"
	touch $@

$(VENV)/.dev: $(VENV)/.demo
	"$(BIN)/python" -m pip install --quiet --editable ".[sandbox,test,lint]"
	touch $@
