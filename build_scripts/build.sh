#!/usr/bin/env bash
# Builds the libraries and load_and_run into build/. Arguments are passed on to CMake.
source "$(dirname "$0")/common.sh"

need_build_packages
build_preset release build "$@"
