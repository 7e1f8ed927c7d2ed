#!/usr/bin/env bash
# Gives buildah stand-ins for the Dockerfile's two base images, for a machine that reaches no image registry.
# Python is Debian's and Node is conda-forge's. PYTHON_ROOTFS can name a tar file from an earlier mmdebstrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
python_image=$(grep -om1 'python:[^ ]*' Dockerfile)
node_image=$(grep -om1 'node:[^ ]*' Dockerfile)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

rootfs=${PYTHON_ROOTFS:-$scratch/python.tar}
# shellcheck disable=SC2016 # mmdebstrap gives the hook its $1
[ -f "$rootfs" ] || mmdebstrap --quiet --variant=minbase \
  --include=python3,python3-pip,python3-venv,python-is-python3,ca-certificates \
  --customize-hook='rm -f "$1"/usr/lib/python3*/EXTERNALLY-MANAGED' trixie "$rootfs"
container=$(buildah from scratch)
buildah add --quiet "$container" "$rootfs" /
# Like the official image, it has no bytecode for the standard library.
buildah run --isolation chroot "$container" -- sh -c 'find /usr/lib/python3.* -name "*.pyc" -delete'
# A package mirror may have a certificate that only this machine trusts.
trusted=/etc/ssl/host.crt
buildah copy --quiet --chmod 644 "$container" "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" $trusted
buildah config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin \
  --env SSL_CERT_FILE=$trusted --env PIP_CERT=$trusted --env NODE_EXTRA_CA_CERTS=$trusted "$container"
buildah commit --quiet --rm "$container" "$python_image"

major=${node_image#node:}
micromamba create --quiet --yes --prefix "$scratch/conda" --channel conda-forge "nodejs=${major%%-*}"
mkdir -p "$scratch"/local/{bin,lib}
cp "$scratch/conda/bin/node" "$scratch/local/bin/"
cp -a "$scratch/conda/lib/node_modules" "$scratch/local/lib/"
# The official binary is self-contained. This one finds its libraries in ../lib.
ldd "$scratch/conda/bin/node" | grep -o "$scratch/conda/[^ ]*" | xargs cp -L -t "$scratch/local/lib"
container=$(buildah from scratch)
buildah copy --quiet "$container" "$scratch/local" /usr/local
buildah commit --quiet --rm "$container" "$node_image"
