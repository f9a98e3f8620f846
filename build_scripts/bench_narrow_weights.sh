#!/usr/bin/env bash
# Times weight-only products or float16 files; see docs/quantization.md, or pass --help.
source "$(dirname "$0")/common.sh"

need_build_packages
use_python models test/requirements-models.txt
cmake --preset release --log-level=WARNING >/dev/null
cmake --build build --parallel "$(nproc)" --target lite_shared >&2
PYTHONPATH=test python -m bench.narrow_weights "$@"
