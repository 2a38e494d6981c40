ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}

COPY requirements/runtime.txt /opt/
COPY src/eval_compare /opt/eval-compare/eval_compare
COPY scripts/launcher /usr/local/bin/eval-compare

# The base image has no bytecode. Importing everything once compiles just the modules that a job uses.
RUN chmod +x /usr/local/bin/eval-compare \
    && pip install --quiet --no-cache-dir --no-compile --no-deps --require-hashes --only-binary :all: \
        --disable-pip-version-check --root-user-action ignore \
        --target /opt/eval-compare --requirement /opt/runtime.txt \
    && python -I -c "import sys; sys.path.insert(0, '/opt/eval-compare'); \
import backports.zstd, encodings.idna, jmespath, netrc, tomllib; \
import eval_compare.action, eval_compare.cli, eval_compare.readers.files.archive, eval_compare.reports.page; \
eval_compare.settings.Settings()"

# It stays root, or the runner's mounts are out of reach. No shell may stand in between: sh drops inputs with hyphens.
ENTRYPOINT ["/usr/local/bin/eval-compare", "action"]
