#!/usr/bin/env bash
# Builds with OpenBLAS, and tests its kernels and the choice of them. Arguments go to CMake.
source "$(dirname "$0")/common.sh"

need_build_packages
need_packages catch2 libopenblas-dev
use_python test test/requirements.txt
# Beside build/, so that ccache finds all but two of the objects there.
folder=build-openblas
cmake --preset release -B $folder --log-level=WARNING -DWRENLITE_BUILD_TESTS=ON \
  -DWRENLITE_WITH_OPENBLAS=ON -DWRENLITE_WITH_CUDA=OFF "$@" >/dev/null
cmake --build $folder --parallel "$(nproc)" --target lite_shared test_dnn gemm_bench

$folder/bin/test_dnn '*OpenBLAS*'
export WRENLITE_GEMM=openblas WRENLITE_BUILD_DIR=$PWD/$folder
$folder/bin/test_dnn 'batched and strided matrix*,matrix products that are cut*,dense and grouped convolutions*'
pytest test/conformance/test_shared_data.py test/onnx_import/test_layers.py \
  -k 'baseline and (threads or bias)'
