# The systems whose own toolchains only a hosted runner has. .ci/run covers Linux.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    name: ${{ matrix.preset }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { preset: windows, runner: windows-2025, runs: true }
          - { preset: macos, runner: macos-15, runs: true }
          - { preset: ios, runner: macos-15, runs: false }
          - { preset: android, runner: ubuntu-24.04, runs: false }
    defaults:
      run:
        shell: bash
    env:
      BUILD: build/${{ matrix.preset }}
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build
        run: |
          cmake --preset ${{ matrix.preset }} -DWRENLITE_FETCH_ALL=ON
          cmake --build "$BUILD"
          cmake --install "$BUILD" --prefix installed

      - name: Check the alignment for 16 KB pages
        if: matrix.preset == 'android'
        run: |
          readelf --segments --wide "$BUILD/lib/liblite_shared.so" |
            awk '$1 == "LOAD" { print; seen = 1; if ($NF != "0x4000") bad = 1 } END { exit bad || !seen }'

      - name: Test the kernels, the passes and the platform layer
        if: matrix.runs
        run: |
          cmake "$BUILD" -DWRENLITE_BUILD_TESTS=ON
          cmake --build "$BUILD" --target test_dnn test_passes
          ctest --test-dir "$BUILD" --tests-regex '^(dnn|passes)$' --no-tests=error --output-on-failure

      - name: Classify a picture, in a folder whose name is not ASCII
        if: matrix.runs
        run: |
          cp -r example/classifier 模型
          "$BUILD/bin/load_and_run" 模型/fashion.onnx --input=模型/sample.png \
            --labels=模型/labels.txt --top=1 --multithread=2 --verify | tee result.txt
          grep 'Ankle boot' result.txt

      - uses: actions/upload-artifact@v4
        with:
          name: wrenlite-${{ matrix.preset }}
          path: installed
