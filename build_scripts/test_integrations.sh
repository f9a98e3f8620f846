#!/usr/bin/env bash
# Runs the Python package under other people's code: RapidOCR, the MiniLM example and the Ray example.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages iproute2
build_targets lite_shared
(
  use_python integrations test/integrations/requirements.txt
  pytest test/integrations/check_{embeddings,rapidocr}.py
)
use_python ray test/integrations/requirements-ray.txt
pytest test/integrations/check_ray.py
