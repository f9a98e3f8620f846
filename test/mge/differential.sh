#!/usr/bin/env bash
# Compares the built library with the real MegEngine. Arguments go to dumper/dump.py: --seeds N draws
# each small case N times, from --first-seed on, and --only PATTERN chooses cases. --sample rewrites
# the committed archive.
source "$(dirname "$0")/../../build_scripts/common.sh"

if [[ " $* " == *" --sample "* ]]; then
  archive=test/mge/dumps.zip
else
  archive="$(mktemp --suffix=.zip)"
  trap 'rm -f "$archive"' EXIT
fi
(
  use_megengine
  python test/mge/dumper/dump.py "$archive" "$@"
)
use_python test test/requirements.txt
WRENLITE_MGE_DUMPS="$archive" pytest test/mge/test_dumps.py
