#!/usr/bin/env bash
# Builds Wrenlite, and classifies the sample picture with the small model in example/classifier.
source "$(dirname "$0")/common.sh"

need_build_packages
build_targets load_and_run lite_shared
build/bin/load_and_run example/classifier/fashion.onnx --input example/classifier/sample.png \
  --labels example/classifier/labels.txt --top 3
