#!/usr/bin/env bash
# Installs driftgate's dependencies into a private environment, and names its Python in the step's outputs.
# Nothing goes on PATH: the server must find the toolchain that the workflow set up. Runs on macOS's bash 3.2.
set -euo pipefail

locks="${GITHUB_ACTION_PATH//\\//}/../requirements"
home="${RUNNER_TEMP//\\//}/driftgate-$(cksum <"$locks/runtime.txt" | cut -d' ' -f1)"
tool_cache=${RUNNER_TOOL_CACHE:-/nonexistent}
pip_install=(-I -m pip install --quiet --disable-pip-version-check --no-compile --require-hashes)

# The tested versions come first: a very new Python may have no wheels yet.
find_python() {
  local candidate
  for candidate in python3.13 python3.12 python3.11 \
    "${tool_cache//\\//}"/Python/3.1[1-3].*/*/{bin/python3,python.exe} python3 python; do
    if "$candidate" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; then
      echo "$candidate"
      return
    fi
  done
  return 1
}

# uv can download a Python, and any pip can install uv.
download_python() {
  local old
  export UV_PYTHON_INSTALL_DIR="$home/python"
  PATH="$PATH:$PWD/tools/bin"
  for old in python3 python; do
    command -v uv >/dev/null || "$old" "${pip_install[@]}" --target tools -r "$locks/image.txt" >&2 || true
  done
  uv run --quiet --no-config --no-project --managed-python --python 3.13 \
    python -I -c 'import sys; print(sys.executable)' | tr -d '\r'
}

venv_python() {
  if [ -d "$home/venv/Scripts" ]; then echo "$home/venv/Scripts/python.exe"; else echo "$home/venv/bin/python"; fi
}

# Out of the workspace, where a pull request's files could configure pyenv, pip or uv.
mkdir -p "$home"
cd "$home"
if [ ! -f ready ]; then
  if ! python=$(find_python || download_python); then
    echo "::error title=driftgate::Python 3.11 or later was not found, and uv could not download it." \
      "Add actions/setup-python before this step."
    exit 2
  fi
  "$python" -I -m venv --clear venv
  "$(venv_python)" "${pip_install[@]}" -r "$locks/runtime.txt"
  touch ready
fi
echo "python=$(venv_python)" >>"$GITHUB_OUTPUT"
