# GitHub builds this in every job that does not use a prebuilt image, so nothing is compiled from source.
# Bytecode is of the unchecked kind: layers can round file times, which makes the usual kind stale.
FROM node:24-slim AS node
FROM python:3.13-slim AS base

# A stage of its own, so that BuildKit runs it beside the one below.
FROM base AS packages
COPY requirements/image.txt requirements/runtime.txt /tmp/
RUN python -m pip install --quiet --no-cache-dir --root-user-action ignore --disable-pip-version-check \
        --require-hashes --only-binary :all: --target /tmp/tools -r /tmp/image.txt \
    && python -m venv --without-pip /opt/driftgate \
    && /tmp/tools/bin/uv pip install --quiet --no-cache --python /opt/driftgate/bin/python \
        --require-hashes --only-binary :all: -r /tmp/runtime.txt \
    && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/driftgate/lib

FROM base
# The official image strips the standard library's bytecode, and the server's user cannot write it back.
# /opt/server is where `setup` installs. That user owns it, so it must never be on root's PATH.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends git >/dev/null \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q -j 0 --invalidation-mode unchecked-hash \
        -x '/(site-packages|idlelib|tkinter|turtledemo|test)/' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && groupadd --gid 10001 server \
    && useradd --uid 10001 --gid 10001 --no-log-init --no-create-home --home-dir /nonexistent server \
    && python -m venv /opt/server \
    && chown -hR server:server /opt/server

COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/ /usr/local/lib/
COPY --from=packages /tmp/tools/bin/uv /tmp/tools/bin/uvx /usr/local/bin/
COPY --from=packages /opt/driftgate /opt/driftgate
COPY entrypoint.py LICENSE /opt/driftgate/
COPY templates /opt/driftgate/templates
COPY src /opt/driftgate/src
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
    && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/driftgate/src

# No USER: root writes the runner's files, and starts the server as another user.
# No shell: /bin/sh drops variables with hyphens, which is how the inputs arrive.
ENTRYPOINT ["/opt/driftgate/bin/python", "-I", "/opt/driftgate/entrypoint.py"]
