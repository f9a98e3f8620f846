# Settings for every target of the project.

if(MSVC)
  message(FATAL_ERROR "Wrenlite needs GCC's options and vector extensions. Configure with "
                      "-G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Only dnn/ and the executor are hot, and they ask for more. Everything else is built to be small.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-Og -g1")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # A project that includes this one may name no build type, and still wants a fast runtime.
  string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -Wno-psabi
                    -ffunction-sections -fdata-sections -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # At -Os, GCC copies each shape with `rep movs`, whose start-up would dominate planning.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-mstringop-strategy=libcall>)
endif()
if(APPLE)
  add_link_options(LINKER:-dead_strip)
elseif(WIN32 AND NOT MINGW)
  add_link_options(LINKER:/OPT:REF)
else()
  add_link_options(LINKER:--gc-sections)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING AND NOT WRENLITE_SANITIZE)
  # Packed relocations (RELR) take 150 KB less. An older C library would ignore them, and crash.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--fatal-warnings,-z,pack-relative-relocs)
  check_c_source_compiles([[
    #include <features.h>
    int main(void) { _Static_assert(__GLIBC_PREREQ(2, 36), ""); }]] WRENLITE_PACKS_RELOCATIONS)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
  if(WRENLITE_PACKS_RELOCATIONS)
    add_link_options(LINKER:-z,pack-relative-relocs)
  endif()
endif()
# What the platform layer links, besides threads.
set(WRENLITE_PLATFORM_LIBRARIES ${CMAKE_DL_LIBS})
if(ANDROID)
  list(APPEND WRENLITE_PLATFORM_LIBRARIES log)
  # Phones may have pages of 16 KB, which the NDK assumes only from r28 on.
  add_link_options(LINKER:-z,max-page-size=16384)
elseif(WIN32)
  list(APPEND WRENLITE_PLATFORM_LIBRARIES advapi32)
  # Microsoft's names, which MinGW's linkers find too.
  set(CMAKE_SHARED_LIBRARY_PREFIX "")
  set(CMAKE_IMPORT_LIBRARY_PREFIX "")
  set(CMAKE_IMPORT_LIBRARY_SUFFIX .lib)
  # Dependencies include windows.h too, and NOGDI keeps its ERROR away.
  add_compile_definitions(WIN32_LEAN_AND_MEAN NOGDI NOMINMAX _USE_MATH_DEFINES
                          _CRT_SECURE_NO_WARNINGS)
endif()
if(WRENLITE_WERROR)
  add_compile_options(-Werror)
endif()
if(WRENLITE_SANITIZE)
  add_compile_options(-fsanitize=${WRENLITE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  if(WRENLITE_SANITIZE STREQUAL thread)
    # GCC's runtime, because Clang 14's crashes as a shared library.
    add_link_options(-ltsan)
  else()
    add_link_options(-fsanitize=${WRENLITE_SANITIZE})
  endif()
  if(WRENLITE_SANITIZE MATCHES address)
    add_compile_definitions(WRENLITE_ADDRESS_SANITIZER=1 _GLIBCXX_ASSERTIONS)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Python loads the library, so the sanitizer's runtime must be one that can be preloaded.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
                    OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan LINKER:-rpath,${runtime_folder} -fuse-ld=lld)
    add_compile_options(-fno-sanitize=function,vptr)
  endif()
endif()
if(WRENLITE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND CMAKE_HOST_UNIX)
  # With a base directory, checkouts in different places share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  ${CCACHE_PROGRAM})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/exports.cmake)
