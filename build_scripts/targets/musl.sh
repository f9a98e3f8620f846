# Linux with musl. The programs are static, so they run on any distribution.
source build_scripts/zig.sh
preset=release
use_zig "$(uname -m)-linux-musl" Linux "$(uname -m)"
