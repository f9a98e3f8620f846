#!/usr/bin/env bash
# Builds the Python wheel, for glibc 2.28, into dist/ or into the folder that is given.
source "$(dirname "$0")/common.sh"

use_python wheel build_scripts/requirements-wheel.txt
use_target manylinux
staging="$(mktemp -d)"
trap 'rm -r "$staging"' EXIT
# As deep as build/manylinux, so that ccache shares that build's objects.
pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$staging" . \
  --config-settings build-dir=build/wheel "${options[@]/#-D/--config-settings=cmake.define.}"
# This fails if the binaries need a newer system.
auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat --wheel-dir "${1:-dist}" \
  "$staging"/*.whl
