# Shared by the scripts in this folder, which source it. It moves to the project's root.
set -euo pipefail
script="$(realpath -- "$0")"
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Outside the checkout, so that fresh clones reuse it.
export WRENLITE_CACHE="${WRENLITE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wrenlite}"
# ONNX Runtime, which tests and benchmarks compare with, would report its use over the network.
export ORT_DISABLE_TELEMETRY=1

# Prints the comment at the top of the calling script, and fails.
usage() {
  sed -n '1d; /^#/!q; s/^# \?//p' "$script" >&2
  exit 2
}

# run_suite DEFAULT [SUITE] [ARGUMENT...] calls the script's function suite_<SUITE>.
run_suite() {
  [[ "${2:--}" == -* ]] || shift
  declare -F "suite_$1" >/dev/null || usage
  "suite_$1" "${@:2}"
}

# Installs those of the given Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
  need_packages g++ cmake ninja-build flatbuffers-compiler libflatbuffers-dev libfmt-dev \
    libgflags-dev libhwy-dev libmbedtls-dev libprotozero-dev libspdlog-dev libstb-dev \
    libxxhash-dev nlohmann-json3-dev
}

# use_python NAME REQUIREMENTS [INTERPRETER] puts a cached virtual environment with those packages
# on PATH.
use_python() {
  local environment="$WRENLITE_CACHE/python-$1"
  if ! cmp -s "$2" "$environment/requirements.txt"; then
    need_packages python3-venv
    echo "Installing the Python packages of $2 into $environment"
    "${3:-python3}" -m venv "$environment"
    "$environment/bin/pip" install --quiet --requirement "$2"
    cp "$2" "$environment/requirements.txt"
  fi
  export PATH="$environment/bin:$PATH"
}

# Puts the real MegEngine on PATH. It needs Python 3.9 or 3.10, which MEGENGINE_PYTHON can name.
use_megengine() {
  local python
  for python in ${MEGENGINE_PYTHON:-python3.10 python3.9}; do
    if "$python" --version &>/dev/null; then
      use_python megengine test/mge/dumper/requirements.txt "$python"
      return
    fi
  done
  echo "MegEngine needs Python 3.9 or 3.10. Install one, or set MEGENGINE_PYTHON to its path." >&2
  return 1
}

# Puts Cargo on PATH, set to link the library in build/. Debian 12's own rustc is too old, but the
# one that it keeps for browsers is not.
use_rust() {
  command -v cargo >/dev/null || need_packages cargo-web rust-web-clippy rustfmt-web
  export CARGO_TARGET_DIR="$PWD/build/cargo" WRENLITE_LIB_DIR="$PWD/build/lib"
  export LD_LIBRARY_PATH="$PWD/build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

# build_preset PRESET FOLDER [CMAKE_OPTION...]
build_preset() {
  cmake --preset "$1" --log-level=WARNING "${@:3}" >/dev/null
  cmake --build "$2" --parallel "$(nproc)"
}

# build_targets TARGET... builds just those, in the release preset.
build_targets() {
  cmake --preset release --log-level=WARNING >/dev/null
  cmake --build build --parallel "$(nproc)" --target "$@"
}

# unpack_aarch64_packages FOLDER PACKAGE... Debian could install them too, but only by adding a second
# architecture to the whole system.
unpack_aarch64_packages() {
  echo "Unpacking libraries for 64-bit ARM into $1"
  local package work
  work="$(mktemp -d)"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$work" -o "Dir::Cache=$work"
    -o Dir::State::status=/dev/null)
  mkdir -p "$work/lists/partial" "$(dirname "$1")"
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" download "${@:2}")
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
  mv "$work/root" "$1"
  rm -r "$work"
}

# configure_aarch64 [CMAKE_OPTION...] is the preset, with the parts that need more than a compiler.
configure_aarch64() {
  need_build_packages
  need_packages g++-aarch64-linux-gnu
  local root="$WRENLITE_CACHE/aarch64"
  [[ -d "$root" ]] || unpack_aarch64_packages "$root" libgflags-dev libmbedtls-dev
  cmake --preset aarch64 --log-level=WARNING -DWRENLITE_BUILD_TOOL=ON -DWRENLITE_WITH_AES=ON \
    "-DCMAKE_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu" "$@" >/dev/null
}
