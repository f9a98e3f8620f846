# Sourced by the scripts that compile for WebAssembly.
source build_scripts/conda.sh

# Puts emcc on PATH, from conda-forge unless it is there already.
use_emscripten() {
  ! command -v emcc >/dev/null || return 0
  # The Binaryen that comes with conda-forge's Emscripten is too old to optimise its output.
  use_conda binaryen binaryen=121
  local setting="BINARYEN_ROOT = r'$conda_prefix'"
  use_conda emscripten emscripten=4.0.9
  local root="$conda_prefix/lib/emscripten-4.0.9"
  grep -qxF "$setting" "$root/.emscripten" || echo "$setting" >>"$root/.emscripten"
  # Last, so that it supplies node if that is missing, but not the linker or Python.
  export PATH="$PATH:$root:$conda_prefix/bin"
}
