#!/usr/bin/env bash
exec "$(dirname "$0")/build.sh" --target aarch64 "$@"
