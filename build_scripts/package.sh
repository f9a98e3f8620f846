#!/usr/bin/env bash
# Builds a release for glibc 2.28, and leaves a .deb and a tarball in build/package. Arguments are
# passed on to CMake.
source "$(dirname "$0")/common.sh"

need_packages dpkg-dev file
build_scripts/build.sh --target manylinux "$@"
cpack --config build/manylinux/CPackConfig.cmake -B "$PWD/build/package"
