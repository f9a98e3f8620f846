#!/usr/bin/env bash
# Builds Wrenlite, and leaves a .deb and a tarball in build/package. Arguments are passed on to CMake.
source "$(dirname "$0")/common.sh"

need_packages dpkg-dev file
build_scripts/build.sh "$@"
cpack --config build/CPackConfig.cmake
