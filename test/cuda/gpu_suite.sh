# The functions of `build_scripts/test.sh gpu`, which tests the CUDA module on a machine that has a
# GPU and may have no network: see docs/cuda.md.

pack() {
  need_build_packages
  need_packages catch2 xz-utils
  use_python test test/requirements.txt
  cmake --preset release --log-level=WARNING -DWRENLITE_BUILD_TESTS=ON >/dev/null
  cmake --build build --parallel "$(nproc)" --target lite_shared load_and_run wrenlite_cuda \
    simulated_cuda test_dnn test_ops test_passes

  local top=build/gpu_tests
  rm -rf $top && mkdir -p $top/wrenlite $top/shared
  git ls-files -z test pyproject.toml dnn/cpu/instruction_sets.inc build_scripts/{common,test}.sh |
    xargs -0 cp --parents -t $top/wrenlite
  cp --parents build/lib/lib{lite_shared,wrenlite_cuda,simulated_cuda}.so \
    build/bin/{load_and_run,test_dnn,test_ops,test_passes} $top/wrenlite
  # The onnx package over there may be another version, with other tests.
  cp -r "$(PYTHONPATH=test python -c 'from support.node_tests import FOLDER; print(FOLDER)')" \
    $top/node_tests
  cp -r ../shared/{models,cases} $top/shared 2>/dev/null || rm -r $top/shared
  XZ_OPT=-1 tar -cJf $top.tar.xz -C build gpu_tests
  rm -r $top
  du -h $top.tar.xz
}

run() {
  export WRENLITE_TEST_DEVICE=cuda WRENLITE_REQUIRE_CUDA=1 PYTHONPATH=test
  [[ -d ../node_tests ]] && export WRENLITE_NODE_TESTS=$PWD/../node_tests
  # cuBLASLt and cuDNN may be there only as PyTorch's packages.
  local packages
  packages=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$packages/nvidia/cu13/lib:$packages/nvidia/cudnn/lib
  # This fails, and says why, if there is no GPU. The Python tests would use the simulator then.
  build/bin/test_ops 'Dropout*'

  local part status=0
  for part in ${*:-tests sanitizer benchmark}; do
    # The three limits add up to less than ten minutes.
    case $part in
      tests) timeout 240 "$BASH" -c "$(declare -f tests); tests" ;;
      sanitizer) timeout 180 "$BASH" -c "$(declare -f sanitizer); sanitizer" ;;
      benchmark) timeout 160 python3 -m bench.gpu ;;
      *) false ;;
    esac || {
      echo "FAILED: $part" >&2
      status=1
    }
  done
  return $status
}

tests() {
  local program jobs=() job status=0
  for program in dnn ops passes; do
    build/bin/test_$program &
    jobs+=($!)
  done
  python3 -m pytest test/cuda &
  jobs+=($!)
  python3 -m pytest test/conformance test/mge/test_shared_models.py -k cuda || status=1
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return $status
}

sanitizer() {
  local check=(compute-sanitizer --error-exitcode 1) jobs=() job status=0
  "${check[@]}" build/bin/test_dnn &
  jobs+=($!)
  "${check[@]}" build/bin/test_ops &
  jobs+=($!)
  # Only teams use shared memory and barriers.
  local teams='reductions*,softmax*,normalisation*,selecting and sorting*,attention matches*'
  for tool in racecheck synccheck; do
    "${check[@]}" --tool $tool build/bin/test_dnn "$teams" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return $status
}
