#!/usr/bin/env bash
# Builds a release for glibc 2.28, and leaves a .deb and a tarball in build/package. Arguments are
# passed on to CMake.
source "$(dirname "$0")/common.sh"

need_packages dpkg-dev file
build_scripts/build.sh --target manylinux "$@"
# dpkg would ask for this machine's glibc, in which some of the symbols have moved.
cpack --config build/manylinux/CPackConfig.cmake -B "$PWD/build/package" \
  -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF \
  -D "CPACK_DEBIAN_PACKAGE_DEPENDS=libc6 (>= 2.28), libgcc-s1 | libgcc1"
