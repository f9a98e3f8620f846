#!/usr/bin/env bash
# Runs the kernel tests and the published models under qemu: on 64-bit ARM with and without dot
# product, and on x86-64 without AVX. Needs the build that test.sh leaves. Arguments are passed on to
# CMake.
source "$(dirname "$0")/common.sh"

need_packages catch2 qemu-user
use_python test test/requirements.txt
configure_aarch64 -DWRENLITE_BUILD_TESTS=ON "$@"
cmake --build build/aarch64 --parallel "$(nproc)" --target lite_shared test_dnn test_passes
pytest test/emulated/check_*.py
