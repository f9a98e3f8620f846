#!/usr/bin/env bash
# Tests the Rust crates, their documentation's examples, and the example program.
source "$(dirname "$0")/common.sh"

need_build_packages
use_python test test/requirements.txt
build_targets lite_shared
use_rust
cargo test --manifest-path lite-c/bindings/rust/Cargo.toml --quiet
pytest test/rust/check_example.py
