#!/usr/bin/env bash
# Installs the wheel, and the last commit by pip and by Cargo, outside the checkout, and runs a model
# with each. Arguments are passed on to pytest.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages ccache git pkgconf
use_python test test/requirements.txt
build_targets lite_shared lite_static wrenlite_1_8 load_and_run
use_rust
# The packages must do without the library in build/, but with its flags ccache has their objects.
unset CARGO_TARGET_DIR WRENLITE_LIB_DIR LD_LIBRARY_PATH
CMAKE_ARGS="-D$(grep ^WRENLITE_WERROR: build/CMakeCache.txt)" \
  pytest test/packages/check_packages.py "$@"
