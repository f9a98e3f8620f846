# A project of its own. It finds the installed package or, given WRENLITE_GIT_URL, builds the source.
cmake_minimum_required(VERSION 3.21)
project(embed C)

if(WRENLITE_GIT_URL)
  set(WRENLITE_GIT_TAG main CACHE STRING "The branch, tag or commit to build")
  include(FetchContent)
  FetchContent_Declare(wrenlite GIT_REPOSITORY ${WRENLITE_GIT_URL} GIT_TAG ${WRENLITE_GIT_TAG})
  FetchContent_MakeAvailable(wrenlite)
else()
  find_package(wrenlite 0.1 REQUIRED)
endif()

add_executable(with_shared ../api/own_buffers.c)
target_link_libraries(with_shared PRIVATE wrenlite::lite)

add_executable(with_static ../api/own_buffers.c)
target_link_libraries(with_static PRIVATE wrenlite::lite_static)
