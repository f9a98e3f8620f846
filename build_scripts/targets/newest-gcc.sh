# This machine, with conda-forge's newest GCC, CMake and libraries. Left to itself, the solver pairs
# an old spdlog with the newest fmt.
source build_scripts/conda.sh
preset=release
use_conda newest gxx clangxx libcxx-devel lld cmake catch2 flatbuffers gflags libhwy mbedtls \
  nlohmann_json 'spdlog>=1.17' xxhash
cmake() { "$conda_prefix/bin/cmake" "$@"; }
export CC="$conda_prefix/bin/gcc" CXX="$conda_prefix/bin/g++"
options+=("-DCMAKE_PREFIX_PATH=$conda_prefix" -DWRENLITE_WITH_CUDA=OFF)
