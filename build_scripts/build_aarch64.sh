#!/usr/bin/env bash
# Cross-builds the libraries and load_and_run for 64-bit ARM Linux, into build/aarch64. Arguments are
# passed on to CMake.
source "$(dirname "$0")/common.sh"

configure_aarch64 "$@"
cmake --build build/aarch64 --parallel "$(nproc)"
