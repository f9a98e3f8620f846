#!/usr/bin/env bash
# Times a call of the Python package beside ONNX Runtime's; see docs/python.md.
source "$(dirname "$0")/common.sh"

need_build_packages
use_python test test/requirements.txt
build_targets lite_shared >&2
PYTHONPATH=test:lite-c/bindings/python python -m bench.python_call
