# Sourced by the scripts whose toolchain comes from conda-forge.

# use_conda NAME PACKAGE... sets `conda_prefix` to a cached environment with those packages.
use_conda() {
  conda_prefix="$WRENLITE_CACHE/conda-$1"
  [[ "$(cat "$conda_prefix/packages.txt" 2>/dev/null)" != "${*:2}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, to get these from conda-forge: ${*:2}" >&2
    return 1
  fi
  echo "Installing ${*:2} into $conda_prefix"
  micromamba create --quiet --yes --prefix "$conda_prefix" --override-channels \
    --channel conda-forge "${@:2}" >/dev/null
  echo "${*:2}" >"$conda_prefix/packages.txt"
}
