# libwrenlite_cuda.so. Only launch.cu needs nvcc, so the project does not enable CUDA as a language.
find_program(WRENLITE_NVCC nvcc PATHS /usr/local/cuda/bin)
# Sanitizers take the arena for host memory.
if(NOT WRENLITE_NVCC OR CMAKE_CROSSCOMPILING OR WRENLITE_SANITIZE)
  return()
endif()
get_filename_component(toolkit ${WRENLITE_NVCC} DIRECTORY)
get_filename_component(toolkit ${toolkit} DIRECTORY)
find_path(WRENLITE_CUDA_INCLUDE_DIR cublasLt.h HINTS ${toolkit}/include)
find_path(WRENLITE_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${toolkit}/include)
foreach(library cudart_static cublasLt cudnn)
  find_library(WRENLITE_${library} ${library} HINTS ${toolkit}/lib64 ${toolkit}/lib)
endforeach()
if(NOT (WRENLITE_CUDA_INCLUDE_DIR AND WRENLITE_CUDNN_INCLUDE_DIR AND WRENLITE_cudart_static
        AND WRENLITE_cublasLt AND WRENLITE_cudnn))
  message(WARNING "nvcc is there, but cuBLASLt or cuDNN 9 is not, so the CUDA module is left out.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
wrenlite_layer(dnn_cuda FOLDER . SOURCES ${sources} USES dnn_device OUTSIDE_ENGINE
               LINKS ${WRENLITE_cublasLt} ${WRENLITE_cudnn})
target_include_directories(wrenlite_dnn_cuda SYSTEM PUBLIC ${WRENLITE_CUDA_INCLUDE_DIR}
                                                           ${WRENLITE_CUDNN_INCLUDE_DIR})
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS ${device_revision})

# All of the module but the launcher and the CUDA runtime, which the tests replace.
add_library(wrenlite_cuda_host INTERFACE)
target_link_libraries(wrenlite_cuda_host INTERFACE wrenlite_dnn_cuda
  $<TARGET_OBJECTS:wrenlite_dnn_cuda> $<TARGET_OBJECTS:wrenlite_dnn_core>
  $<TARGET_OBJECTS:wrenlite_fmt>)
target_link_options(wrenlite_cuda_host INTERFACE LINKER:--no-undefined)

# The PTX lets the driver compile the kernels for later GPUs.
set(architectures -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90
                  -gencode=arch=compute_90,code=compute_90)
set(launcher ${CMAKE_CURRENT_BINARY_DIR}/launch.o)
set(fmt_include "$<TARGET_PROPERTY:third_party::fmt,INTERFACE_INCLUDE_DIRECTORIES>")
# fmt turns constexpr off under nvcc, and then does not compile as C++20.
add_custom_command(
  OUTPUT ${launcher}
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${WRENLITE_NVCC} -std=c++20 -O2 ${architectures}
          --expt-relaxed-constexpr --Werror=cross-execution-space-call
          $<$<BOOL:${WRENLITE_WERROR}>:--Werror=all-warnings> -Xcompiler -fPIC,-fvisibility=hidden
          -DFMT_USE_CONSTEXPR=1 -I${PROJECT_SOURCE_DIR} "$<$<BOOL:${fmt_include}>:-I${fmt_include}>"
          -MD -MF ${launcher}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/launch.cu -o ${launcher}
  DEPENDS launch.cu
  DEPFILE ${launcher}.d
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMENT "Building the CUDA kernels"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(wrenlite_cuda MODULE ${launcher})
set_target_properties(wrenlite_cuda PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(wrenlite_cuda PRIVATE wrenlite_cuda_host ${WRENLITE_cudart_static} rt)
target_link_options(wrenlite_cuda PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
