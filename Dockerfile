ARG BASE_IMAGE=python:3.13-slim
FROM ${BASE_IMAGE}

COPY requirements/runtime.txt scripts/import_all.py /opt/
COPY src/eval_compare /opt/eval-compare/eval_compare
COPY scripts/launcher /usr/local/bin/eval-compare

# The base image has no bytecode. Importing everything once compiles just what a job may use.
RUN chmod +x /usr/local/bin/eval-compare \
    && pip install --quiet --no-cache-dir --no-compile --no-deps --require-hashes \
        --only-binary :all: --disable-pip-version-check --root-user-action ignore \
        --target /opt/eval-compare --requirement /opt/runtime.txt \
    && python -I /opt/import_all.py /opt/eval-compare

# It stays root, or the runner's mounts are out of reach.
# No shell may stand in between: sh drops inputs with hyphens.
ENTRYPOINT ["/usr/local/bin/eval-compare", "action"]
