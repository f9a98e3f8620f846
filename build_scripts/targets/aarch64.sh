# 64-bit ARM Linux.
need_packages g++-aarch64-linux-gnu
