cmake_minimum_required(VERSION 3.21)
project(wrenlite VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A small and fast inference runtime for ONNX and MegEngine models")

option(WRENLITE_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(WRENLITE_BUILD_TOOL "Build load_and_run, which links gflags" ${PROJECT_IS_TOP_LEVEL})
option(WRENLITE_INSTALL "Define install rules" ${PROJECT_IS_TOP_LEVEL})
option(WRENLITE_WITH_AES "Read models encrypted with AES_default, which links mbedTLS" ON)
option(WRENLITE_WERROR "Treat compiler warnings as errors" OFF)
option(WRENLITE_FUZZ "Build the fuzzers, with Clang, and guide them with coverage" OFF)
set(WRENLITE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(build_scripts/cmake/compiler.cmake)
include(build_scripts/cmake/layer.cmake)

add_subdirectory(third_party)
add_subdirectory(dnn)
add_subdirectory(src)
add_subdirectory(lite)
add_subdirectory(lite-c)

if(WRENLITE_INSTALL)
  include(build_scripts/cmake/install.cmake)
endif()

if(WRENLITE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(example/api)
  add_subdirectory(example/graph)
endif()
