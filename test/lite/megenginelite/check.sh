#!/usr/bin/env bash
# Runs MegEngine's own megenginelite package, unchanged, on the built library.
source "$(dirname "$0")/../../../build_scripts/common.sh"

use_megengine
LITE_LIB_PATH="$PWD/build/lib/liblite_shared.so" python test/lite/megenginelite/client.py "$@"
