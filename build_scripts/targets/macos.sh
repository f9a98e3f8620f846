# macOS on Apple's processors. On a Mac, the preset needs only Xcode's tools.
if [[ "$OSTYPE" != darwin* ]]; then
  source build_scripts/zig.sh
  use_zig aarch64-macos.14.0 Darwin arm64
  # CMake insists on this tool, but nothing here has a run path to change.
  options+=(-DCMAKE_INSTALL_NAME_TOOL=true)
fi
