# WebAssembly with SIMD, for node and browsers.
source build_scripts/conda.sh

if ! command -v emcc >/dev/null; then
  # The Binaryen that comes with conda-forge's Emscripten is too old to optimise its output.
  use_conda binaryen binaryen=121
  setting="BINARYEN_ROOT = r'$conda_prefix'"
  use_conda emscripten emscripten=4.0.9
  emscripten="$conda_prefix/lib/emscripten-4.0.9"
  grep -qxF "$setting" "$emscripten/.emscripten" || echo "$setting" >>"$emscripten/.emscripten"
  # Last, so that it supplies node if that is missing, but not the linker or Python.
  export PATH="$PATH:$emscripten:$conda_prefix/bin"
fi

# Debian's Highway has no float64 in WebAssembly. Without conda-forge's, CMake downloads it.
if command -v micromamba >/dev/null; then
  use_conda highway libhwy=1.4.0
  options+=("-DFETCHCONTENT_SOURCE_DIR_WRENLITE_HIGHWAY=$conda_prefix/include")
else
  options+=(-DWRENLITE_ARCHIVES=)
fi
