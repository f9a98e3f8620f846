# WebAssembly with SIMD, for node and browsers.
source build_scripts/emscripten.sh
use_emscripten

# Debian's Highway has no float64 in WebAssembly. Without conda-forge's, CMake downloads it.
if command -v micromamba >/dev/null; then
  use_conda highway libhwy=1.4.0
  options+=("-DFETCHCONTENT_SOURCE_DIR_WRENLITE_HIGHWAY=$conda_prefix/include")
else
  options+=(-DWRENLITE_ARCHIVES=)
fi
