find_package(Threads REQUIRED)

if(WRENLITE_FUZZ)
  # Tracing the comparisons of inner loops would take most of a fuzzer's time.
  add_compile_options(-fno-sanitize-coverage=trace-cmp,stack-depth)
endif()

if(WIN32)
  set(system_sources core/platform/windows.cpp)
elseif(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  set(system_sources core/platform/posix.cpp core/platform/sysfs.cpp)
else()
  set(system_sources core/platform/posix.cpp)
endif()
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
wrenlite_layer(dnn_core FOLDER core HOT
               SOURCES ${core_sources} core/platform/processor.cpp ${system_sources}
               LINKS third_party::fmt Threads::Threads ${WRENLITE_PLATFORM_LIBRARIES})
add_library(wrenlite_static_guards OBJECT EXCLUDE_FROM_ALL static_guards.cpp)
target_link_libraries(wrenlite_static_guards PRIVATE wrenlite_dnn_core)
wrenlite_layer(dnn_reference FOLDER reference USES dnn_core HOT)

wrenlite_layer(dnn_device FOLDER device USES dnn_reference)

# The library and the CUDA module share C++ types, so each checks that the other had these headers.
file(GLOB shared_headers CONFIGURE_DEPENDS core/*.h device/*.h reference/xoroshiro.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
set(revision "")
foreach(header IN LISTS shared_headers)
  file(SHA1 ${header} digest)
  string(SHA1 revision "${revision}${digest}")
endforeach()
set(device_revision WRENLITE_DEVICE_REVISION="${revision}")
target_compile_definitions(wrenlite_dnn_device PRIVATE ${device_revision})
if(WRENLITE_WITH_CUDA)
  add_subdirectory(cuda)
endif()

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
list(FILTER cpu_sources EXCLUDE REGEX /cpu/micro/)
wrenlite_layer(dnn_cpu FOLDER cpu SOURCES ${cpu_sources} USES dnn_reference HOT)
if(WRENLITE_WITH_OPENBLAS)
  set_source_files_properties(cpu/openblas.cpp cpu/choose_openblas.cpp PROPERTIES
    COMPILE_DEFINITIONS WRENLITE_WITH_OPENBLAS=1
    INCLUDE_DIRECTORIES ${WRENLITE_OPENBLAS_INCLUDE_DIR})
endif()

# These files of the hot layers have no loop that a run waits for, so they are built to be small.
set_source_files_properties(
  ${system_sources} core/process.cpp core/tensor_storage.cpp cpu/algorithm_cache.cpp
  cpu/choose_conv.cpp cpu/isa.cpp cpu/prepacking.cpp
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)

# Compiles the inner loops for one instruction set. They are optimised in every build type, because
# they rely on inlining to keep their instructions out of shared code (see cpu/micro/vector.h).
function(add_inner_loops target isa sources)
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE wrenlite_dnn_reference third_party::highway)
  target_compile_definitions(${target} PRIVATE WRENLITE_ISA=${isa} HWY_COMPILE_ONLY_STATIC
                                               HWY_DISABLE_PCLMUL_AES)
  target_compile_options(${target} PRIVATE -O2 -fno-tree-vectorize ${ARGN})
  if(WRENLITE_ARCHITECTURE STREQUAL aarch64)
    # GCC's early scheduling loads all of a tile's rows at once, which spills its sums.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  endif()
  if(WRENLITE_FUZZ)
    # With every check inline, these take minutes to compile. The baseline has the same source.
    target_compile_options(${target} PRIVATE -fsanitize-address-outline-instrumentation
      -fno-sanitize=fuzzer-no-link $<$<NOT:$<STREQUAL:${isa},baseline>>:-fno-sanitize=undefined>)
  endif()
  wrenlite_add_to_engine(${target})
endfunction()

# Integer results must not depend on whether the processor can fuse a product with a sum.
set_source_files_properties(
  cpu/micro/quantized/convert.cpp reference/integer_product.cpp reference/quantized_elementwise.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

file(GLOB_RECURSE micro_sources CONFIGURE_DEPENDS cpu/micro/*.cpp)
list(FILTER micro_sources EXCLUDE REGEX /micro/extensions/)
foreach(isa IN LISTS WRENLITE_INSTRUCTION_SETS)
  if(NOT WRENLITE_SOURCES_${isa})
    set(WRENLITE_SOURCES_${isa} ${micro_sources})
  endif()
  add_inner_loops(wrenlite_${isa} ${isa} "${WRENLITE_SOURCES_${isa}}" ${WRENLITE_FLAGS_${isa}})
  foreach(name IN LISTS WRENLITE_EXTENSIONS_${isa})
    add_inner_loops(wrenlite_${isa}_${name} ${isa} cpu/micro/extensions/${name}.cpp
                    ${WRENLITE_FLAGS_${isa}_${name}})
    target_compile_definitions(wrenlite_${isa} PRIVATE WRENLITE_HAS_${name})
  endforeach()
endforeach()
