# Linux with glibc 2.28 or later, for releases. The C++ library is linked statically, since that of
# such a system is too old.
source build_scripts/conda.sh
preset=release
machine="$(uname -m)"
use_conda manylinux "gxx_impl_linux-${machine#x86_}=12" "sysroot_linux-${machine#x86_}=2.28"
export CC="$conda_prefix/bin/$machine-conda-linux-gnu-gcc"
export CXX="$conda_prefix/bin/$machine-conda-linux-gnu-g++"
# With conda-forge's own specs, every binary would look for libraries in this environment.
"$CXX" -dumpspecs >"$conda_prefix/plain.specs"
export LDFLAGS="-specs=$conda_prefix/plain.specs -static-libstdc++"
options+=(-DWRENLITE_FETCH_ALL=ON -DWRENLITE_WITH_CUDA=OFF)
