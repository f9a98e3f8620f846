# 32-bit ARM Linux, with hardware floating point.
need_packages g++-arm-linux-gnueabihf
