#!/usr/bin/env bash
# Cross-builds the library for 64-bit ARM, and checks the NEON kernels under emulation.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages catch2 g++-aarch64-linux-gnu qemu-user
cmake --preset aarch64 --log-level=WARNING -DWRENLITE_BUILD_TESTS=ON "$@" >/dev/null
cmake --build build/aarch64 --parallel "$(nproc)" --target lite_shared test_dnn test_passes
ctest --test-dir build/aarch64 --output-on-failure --parallel "$(nproc)" -R '^(dnn|passes)$'
