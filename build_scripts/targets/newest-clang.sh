# As newest-gcc, with Clang and libc++.
source build_scripts/targets/newest-gcc.sh
export CC="$conda_prefix/bin/clang" CXX="$conda_prefix/bin/clang++" CXXFLAGS=-stdlib=libc++
export LDFLAGS="-fuse-ld=lld -Wl,-rpath,$conda_prefix/lib"
