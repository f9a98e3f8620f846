cmake_minimum_required(VERSION 3.21)
project(wrenlite VERSION 0.1.0 LANGUAGES C CXX)

option(WRENLITE_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(WRENLITE_BUILD_TOOL "Build load_and_run, which links gflags" ON)
option(WRENLITE_WITH_AES "Read models encrypted with AES_default, which links mbedTLS" ON)
option(WRENLITE_WERROR "Treat compiler warnings as errors" OFF)
set(WRENLITE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(build_scripts/cmake/compiler.cmake)
include(build_scripts/cmake/layer.cmake)

add_subdirectory(third_party)
add_subdirectory(dnn)
add_subdirectory(src)
add_subdirectory(lite)
add_subdirectory(lite-c)

if(WRENLITE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(example/api)
  add_subdirectory(example/graph)
endif()
