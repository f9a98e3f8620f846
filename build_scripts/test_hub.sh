#!/usr/bin/env bash
# Downloads published models, exports them, and compares Wrenlite with ONNX Runtime on them.
# Arguments are passed on to pytest, such as -k whisper.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages lomiri-wallpapers-16.04 mate-backgrounds # photographs
use_python models test/requirements-models.txt
build_preset release build
pytest test/hub/check_*.py "$@"
