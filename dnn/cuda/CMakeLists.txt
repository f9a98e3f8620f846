# libwrenlite_cuda.so. Only launch.cu needs nvcc, so the project does not enable CUDA as a language.
find_program(WRENLITE_NVCC nvcc PATHS /usr/local/cuda/bin)
# Sanitizers take the arena for host memory.
if(NOT WRENLITE_NVCC OR CMAKE_CROSSCOMPILING OR WRENLITE_SANITIZE)
  return()
endif()
# The first with cudaGetDriverEntryPointByVersion.
set(oldest_toolkit 12.5)
execute_process(COMMAND ${WRENLITE_NVCC} --version OUTPUT_VARIABLE version)
string(REGEX MATCH "release ([0-9.]+)" version "${version}")
if(NOT CMAKE_MATCH_1 VERSION_GREATER_EQUAL oldest_toolkit)
  message(WARNING "${WRENLITE_NVCC} is not of CUDA ${oldest_toolkit} or later, so the CUDA module is left out.")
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

set(WRENLITE_CUDA_ARCHITECTURES "75;80;90" CACHE STRING
    "The compute capabilities, times 10, that the CUDA module has machine code and PTX for")
set(numbers ${WRENLITE_CUDA_ARCHITECTURES})
list(SORT numbers COMPARE NATURAL)
if(NOT numbers MATCHES "^[0-9]+(;[0-9]+)*$")
  message(FATAL_ERROR "WRENLITE_CUDA_ARCHITECTURES must be a list such as '75;87', not '${numbers}'.")
endif()
list(GET numbers 0 oldest_architecture)
# The driver compiles the PTX for any later GPU that the machine code does not suit, such as Jetson's.
set(architectures "")
foreach(number IN LISTS numbers)
  list(APPEND architectures -gencode=arch=compute_${number},code=sm_${number}
                            -gencode=arch=compute_${number},code=compute_${number})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
wrenlite_layer(dnn_cuda FOLDER . SOURCES ${sources} USES dnn_device OUTSIDE_ENGINE
               LINKS ${WRENLITE_cublasLt} ${WRENLITE_cudnn})
target_include_directories(wrenlite_dnn_cuda SYSTEM PUBLIC ${WRENLITE_CUDA_INCLUDE_DIR}
                                                           ${WRENLITE_CUDNN_INCLUDE_DIR})
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS
  "${device_revision};WRENLITE_OLDEST_ARCHITECTURE=${oldest_architecture}")

# All of the module but the launcher and the CUDA runtime, which the tests replace.
add_library(wrenlite_cuda_host INTERFACE)
target_link_libraries(wrenlite_cuda_host INTERFACE wrenlite_dnn_cuda
  $<TARGET_OBJECTS:wrenlite_dnn_cuda> $<TARGET_OBJECTS:wrenlite_dnn_core>
  $<TARGET_OBJECTS:wrenlite_fmt>)
target_link_options(wrenlite_cuda_host INTERFACE LINKER:--no-undefined)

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
