#!/usr/bin/env bash
# Builds and runs the tests. Arguments are passed on to CMake.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages catch2 dpkg-dev file git pkgconf
use_python test test/requirements.txt
build_preset release build -DWRENLITE_BUILD_TESTS=ON "$@"
ctest --test-dir build --output-on-failure --parallel "$(nproc)"
# The models that the tests load become the seeds of build_scripts/fuzz.sh.
mkdir -p build/seeds/model
WRENLITE_SEEDS="$PWD/build/seeds/model" pytest test
