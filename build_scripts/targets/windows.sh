# Windows x64. On Windows itself, the preset needs only Clang.
if [[ "$OSTYPE" != msys* && "$OSTYPE" != cygwin* ]]; then
  source build_scripts/zig.sh
  use_zig x86_64-windows-gnu Windows AMD64
  options+=("-DCMAKE_RC_COMPILER=$zig_tools-rc")
fi
