#!/usr/bin/env bash
# Runs the tests on the debug build, which has the address and undefined-behaviour sanitizers.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages catch2
use_python test test/requirements.txt
build_preset debug build/debug -DWRENLITE_BUILD_TESTS=ON "$@"
ctest --test-dir build/debug --output-on-failure --parallel "$(nproc)"

# Python is not built with the sanitizer, so its runtime must be loaded first, and Python's own
# leaks would hide ours. What is left out checks the release build's symbols and dependencies.
LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 WRENLITE_BUILD_DIR="$PWD/build/debug" \
  pytest test --capture=sys --ignore test/dnn --ignore test/embedding --ignore test/lite/test_abi.py
