#!/usr/bin/env bash
# Builds the Python wheel into dist/, or into the folder that is given.
source "$(dirname "$0")/common.sh"

need_build_packages
use_python wheel build_scripts/requirements-wheel.txt
staging="$(mktemp -d)"
trap 'rm -r "$staging"' EXIT
pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$staging" .
# This names the oldest manylinux that the binaries run on, which package indexes ask for.
auditwheel repair --wheel-dir "${1:-dist}" "$staging"/*.whl
