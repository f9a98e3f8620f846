# iPhones and iPads.
if ! command -v xcrun >/dev/null; then
  echo "Building for iOS needs a Mac with Xcode 15 or later." >&2
  return 1
fi
