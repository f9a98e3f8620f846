#!/usr/bin/env bash
# build.sh [--target NAME] [CMAKE_OPTION...]
#
# Builds the libraries and load_and_run into build/. With a target, it builds them for another system,
# into build/NAME. docs/platforms.md lists the targets.
source "$(dirname "$0")/common.sh"

case "${1-}" in
  --help) usage ;;
  --target)
    (($# > 1)) || usage
    configure_target "${@:2}"
    cmake --build "build/$2" --parallel "$cores"
    ;;
  *)
    need_build_packages
    build_preset release build "$@"
    ;;
esac
