# Needs Python 3.11 or later. To test on another: make test PYTHON=python3.13 VENV=.venv313
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
ARTIFACT_PACKAGE := @actions/artifact@6.3.1

.PHONY: demo test generate bench bench-noise conformance check-tools check-runner lock

demo: $(VENV)/runtime
	$(BIN)/eval-compare compare examples/runs/main.jsonl examples/runs/pr.jsonl \
		$(addprefix --history ,$(sort $(wildcard examples/runs/earlier-*.csv))) \
		--markdown build/comment.md --html build/report.html --fail-on never
	@echo "The comment is in build/comment.md, and the page in build/report.html."

test: $(VENV)/dev $(VENV)/wheels
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto

# Both action.yml files, the options page, the JSON Schemas and the README's comment.
generate: $(VENV)/dev
	$(BIN)/python -m scripts.generate

bench: $(VENV)/dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-noise: $(VENV)/dev
	$(BIN)/python -m benchmarks.noise $(ARGS)

# Holds every reply of the fake GitHub against GitHub's own description of its API, and the
# page's upload against GitHub's own client. Needs npm.
conformance: $(VENV)/dev
	npm install --silent --no-save --prefix build/npm @octokit/openapi@24.0.0 $(ARTIFACT_PACKAGE)
	ARTIFACT_CLIENT=$(CURDIR)/build/npm \
	GITHUB_OPENAPI=$(CURDIR)/build/npm/node_modules/@octokit/openapi/generated/api.github.com.json \
		$(BIN)/pytest --numprocesses auto tests/action

# Installs the real eval tools, some gigabytes, and runs them on a stub model. Needs Node.js 24.
# For one tool: make check-tools ARGS='-k promptfoo'
check-tools: $(VENV)/dev
	REAL_TOOLS=build/real-tools $(BIN)/pytest tests/real_tools $(ARGS)

# Runs both actions on GitHub's own runner, against the fake. Needs Linux, micromamba and npm.
check-runner: $(VENV)/dev $(VENV)/wheels build/runner/bin/patchelf
	npm install --silent --no-save --prefix build/runner/npm $(ARTIFACT_PACKAGE)
	REAL_RUNNER=$(CURDIR)/build/runner ARTIFACT_CLIENT=$(CURDIR)/build/runner/npm \
		$(BIN)/pytest tests/real_runner $(ARGS)

build/runner/bin/patchelf:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/runner --channel conda-forge \
		actions-runner=2.324.0 patchelf

# Needs uv. PyGithub wants cryptography only to sign in as a GitHub App, which nothing here does.
LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate
lock:
	$(LOCK) --no-emit-package cryptography --output-file requirements/runtime.txt
	$(LOCK) --extra server --group dev --constraint requirements/runtime.txt \
		--output-file requirements/dev.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/runtime $(VENV)/dev: $(VENV)/%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(PIP) --require-hashes --requirement $<
	$(PIP) --editable .
	touch $@

# The tests install the image's own set of dependencies from here, with no network.
$(VENV)/wheels: requirements/runtime.txt | $(BIN)/python
	rm -rf $@ $@.part
	$(BIN)/python -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
		--require-hashes --requirement $< --dest $@.part
	mv $@.part $@
