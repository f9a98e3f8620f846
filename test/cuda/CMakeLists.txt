# The CUDA module with a simulated GPU under it: see simulator/simulator.h.
file(GLOB sources CONFIGURE_DEPENDS simulator/*.cpp)
add_library(simulated_cuda MODULE ${sources})
target_compile_options(simulated_cuda PRIVATE -O2)
target_link_libraries(simulated_cuda PRIVATE wrenlite_cuda_host)
target_link_options(simulated_cuda PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/simulator/exports.map)
