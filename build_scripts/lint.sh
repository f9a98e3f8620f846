#!/usr/bin/env bash
# Checks formatting and runs the linters. Needs the build that test.sh leaves, unless --quick leaves
# out clippy and clang-tidy. Other arguments limit clang-tidy to the paths that start with them.
source "$(dirname "$0")/common.sh"

need_packages clang-format clang-tidy
use_python test test/requirements.txt
files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

files '*.c' '*.cpp' '*.h' | xargs -0 clang-format --dry-run --Werror
ruff format --check --quiet
ruff check --quiet
files '*.py' ':!test' | xargs -0 mypy --cache-dir "$WRENLITE_CACHE/mypy"
use_rust
manifests=(lite-c/bindings/rust/Cargo.toml example/rust/Cargo.toml)
for manifest in "${manifests[@]}"; do
  cargo fmt --manifest-path "$manifest" --all --check
done
[[ "${1-}" != --quick ]] || exit 0

for manifest in "${manifests[@]}"; do
  cargo clippy --manifest-path "$manifest" --quiet --all-targets -- -D warnings
done
RUSTDOCFLAGS="-D warnings" cargo doc --manifest-path lite-c/bindings/rust/Cargo.toml --quiet
python build_scripts/clang_tidy.py "$@"
