#!/usr/bin/env bash
# test_sanitized.sh [address|thread [PYTEST_ARGUMENT...]] runs the tests with the address and
# undefined-behaviour sanitizers, or with the thread sanitizer.
source "$(dirname "$0")/common.sh"

preset="${1:-address}"
tests=("${@:2}")
((${#tests[@]})) || tests=(test)
need_build_packages
need_packages catch2 clang libclang-rt-dev lld llvm
use_python test test/requirements.txt
build_preset "$preset" "build/$preset"
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
TSAN_OPTIONS+=":suppressions=$PWD/test/thread_sanitizer.supp"
ctest --test-dir "build/$preset" --output-on-failure --parallel "$(nproc)"

# Python is not built with the sanitizer, so its runtime must be loaded first, and Python's own
# leaks would hide ours, as would the races that numpy's threads seem to have. What is left out
# checks the release build, or builds on it.
runtime=libtsan.so
[[ "$preset" == thread ]] || runtime="libclang_rt.asan-$(uname -m).so"
runtime="$(clang -print-file-name="$runtime")"
LD_PRELOAD="$runtime $(c++ -print-file-name=libstdc++.so)" ASAN_OPTIONS+=:detect_leaks=0 \
  OPENBLAS_NUM_THREADS=1 WRENLITE_BUILD_DIR="$PWD/build/$preset" \
  pytest "${tests[@]}" --capture=sys --ignore test/dnn --ignore test/embedding --ignore test/packages \
  --ignore test/rust --ignore test/emulated --ignore test/integrations --ignore test/lite/test_abi.py
