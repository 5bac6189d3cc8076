# Each target installs its pinned tools into .venv on first use.

PYTHON ?= python3
BUF ?= ../../.bin/buf
WRIT_BIN ?= ../../.bin/writ
UV := .venv/uv/bin/uv

.PHONY: generate build test lint lock

generate: .venv/generate/ready
	rm -rf src/writ/v1
	$(BUF) generate

build: .venv/dev/ready
	rm -rf dist
	.venv/dev/bin/hatchling build -t wheel

# The tests see only the installed wheel, so a file that it leaves out fails them.
# They start many processes, which share the bytecode that the first one writes.
test: build
	@env=$$(mktemp -d) && trap 'rm -rf "$$env"' EXIT && \
	$(UV) venv -q --python $(PYTHON) "$$env" && \
	$(UV) pip install -q --python "$$env" -r requirements/dev.txt dist/*.whl && \
	PYTHONDONTWRITEBYTECODE= WRIT_BIN="$(abspath $(WRIT_BIN))" "$$env/bin/pytest" -q $(PYTEST_ARGS)

lint: .venv/dev/ready
	.venv/dev/bin/ruff check
	.venv/dev/bin/ruff format --diff
	.venv/dev/bin/mypy

COMPILE := $(UV) pip compile -q --upgrade --universal --python-version 3.10 --no-header --no-annotate
lock: $(UV)
	$(COMPILE) requirements/generate.in -o requirements/generate.txt
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements/dev.txt

.venv/%/ready: requirements/%.txt | $(UV)
	$(UV) venv -q --clear --python $(PYTHON) $(@D)
	$(UV) pip install -q --python $(@D) -r $<
	touch $@

$(UV):
	$(PYTHON) -m venv .venv/uv
	.venv/uv/bin/pip install -q --disable-pip-version-check uv==0.13.15
