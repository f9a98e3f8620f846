#!/usr/bin/env bash
# Times Wrenlite beside other runtimes; see docs/performance.md, or pass --help.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages catch2
(use_megengine) || echo "MegEngine will be shown as unable to run." >&2
use_python models test/requirements-models.txt
cmake --preset release --log-level=WARNING -DWRENLITE_BUILD_TESTS=ON >/dev/null
cmake --build build --parallel "$(nproc)" --target lite_shared gemm_bench >&2
PYTHONPATH=test python -m bench.compare "$@"
