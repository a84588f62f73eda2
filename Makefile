PYTHON ?= python3
# Where the archive will be published. Without it, the manifest is for `krew install --archive` only.
ARCHIVE_URL ?=
# Arguments for the benchmarks, such as the names of some of them.
BENCH ?=
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH)
# The package is installed editable, and without bytecode every command would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-real test-fast test-properties faults lint bench docs dist pins

demo: $(VENV)/.demo
	"$(BIN)/kubectl-kruise" demo

test: $(VENV)/.dev
	"$(BIN)/pytest" -n 2 --dist loadfile

# Needs root. See docs/real-nodes.md.
test-real: $(VENV)/.dev
	"$(BIN)/python" -m tests.real test

test-fast: $(VENV)/.dev
	"$(BIN)/pytest" -n auto -m "not (cluster or packaging or hypothesis or slow)"

test-properties: $(VENV)/.dev
	"$(BIN)/pytest" -m hypothesis

faults: $(VENV)/.dev
	FAULTS=all "$(BIN)/pytest" tests/faults

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: $(VENV)/.dev
	"$(BIN)/python" -m benchmarks $(BENCH)

docs: $(VENV)/.dev
	"$(BIN)/python" distribution/reference.py > docs/commands.md

dist:
	$(PYTHON) distribution/krew.py --url "$(ARCHIVE_URL)"

# One set of pins for every platform and every Python that we support. Needs uv.
pins:
	uv pip compile setup.cfg --quiet --extra sandbox --universal --python-version 3.10 --no-annotate \
		--custom-compile-command "make pins" --output-file plugin/requirements.txt

$(VENV)/.demo: setup.cfg
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable ".[sandbox]"
	touch $@

$(VENV)/.dev: $(VENV)/.demo
	"$(BIN)/python" -m pip install --quiet --editable ".[sandbox,test,lint]"
	touch $@
