#!/usr/bin/env bash
# Compiles the platform layer and the public headers for other systems, in seconds. It needs none of
# the dependencies, and links nothing. The whole suites are `test.sh windows` and the like.
source "$(dirname "$0")/common.sh"
source build_scripts/emscripten.sh
source build_scripts/zig.sh

objects="$(mktemp -d)"
trap 'rm -r "$objects"' EXIT

# check COMPILER SYSTEM_SOURCE...
check() {
  local source flags=(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -Werror
    -I. -Ilite/include -Ilite-c/include -c -o "$objects/object.o")
  for source in processor "${@:2}"; do
    "$1" -std=c++20 "${flags[@]}" "dnn/core/platform/$source.cpp"
  done
  "$1" -xc -DDEBUG=1 "${flags[@]}" test/lite/abi/log_levels.c
  "$1" -xc++ -DDEBUG=1 "${flags[@]}" test/lite/abi/log_levels.c
}

use_zig x86_64-windows-gnu Windows AMD64
check "$zig_tools-clang++" windows
use_zig aarch64-macos.14.0 Darwin arm64
check "$zig_tools-clang++" posix
use_zig aarch64-linux-musl Linux aarch64
check "$zig_tools-clang++" posix sysfs
use_emscripten
check em++ posix
# It asserts the layouts that the JavaScript package relies on.
emcc -fsyntax-only -Ilite/include -Ilite-c/include lite-c/bindings/js/module.c
