# One Catch2 program per folder. Test code is not optimised, because it builds three times faster.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC wrenlite_engine third_party::catch2)
target_compile_options(test_support PUBLIC -O0)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.cpp)
foreach(source IN LISTS unit_tests)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(folder ${folder} NAME)
  if(NOT TARGET test_${folder})
    add_executable(test_${folder})
    target_link_libraries(test_${folder} PRIVATE test_support)
    add_test(NAME ${folder} COMMAND test_${folder})
    list(APPEND programs test_${folder})
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()
set(WRENLITE_TEST_PROGRAMS ${programs} PARENT_SCOPE)
target_sources(test_dnn PRIVATE dnn/kernel_check.cpp dnn/random_window.cpp)
target_sources(test_embedding PRIVATE ../src/quantize/pattern.cpp)
target_sources(test_passes PRIVATE passes/boundary_graph.cpp passes/random_graph.cpp)
target_sources(test_gradients PRIVATE gradients/finite_differences.cpp)
target_sources(test_wren PRIVATE wren/samples.cpp)
target_sources(test_graph_api PRIVATE ../src/wrenlite/graph.cpp)
set_source_files_properties(wren/operators_test.cpp onnx_import/operator_table_test.cpp
  PROPERTIES COMPILE_DEFINITIONS
  "WRENLITE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";WRENLITE_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

add_executable(gemm_bench bench/gemm_bench.cpp ../lite/load_and_run/profile/peak.cpp)
target_link_libraries(gemm_bench PRIVATE wrenlite_engine)
target_compile_options(gemm_bench PRIVATE -O2 -ffp-contract=fast)
if(WRENLITE_ARCHITECTURE STREQUAL x86_64)
  add_library(hide_avx512 MODULE bench/hide_avx512.cpp)
  add_dependencies(gemm_bench hide_avx512)
endif()

add_library(test_allocations OBJECT runtime/allocations.cpp)
target_include_directories(test_allocations PRIVATE ${PROJECT_SOURCE_DIR})
target_link_options(test_allocations INTERFACE LINKER:--wrap=_Znwm,--wrap=posix_memalign)
target_link_libraries(test_runtime PRIVATE test_allocations)

add_executable(graph_bench bench/graph_bench.cpp)
target_link_libraries(graph_bench PRIVATE wrenlite::graph test_allocations)

if(TARGET wrenlite_cuda)
  add_subdirectory(cuda)
  # With a device under test, the first two check it beside the CPU, and the third in its place.
  add_test(NAME ops_on_gpu COMMAND test_ops)
  set_tests_properties(dnn passes ops_on_gpu PROPERTIES ENVIRONMENT
    "WRENLITE_TEST_DEVICE=cuda;WRENLITE_CUDA_MODULE=$<TARGET_FILE:simulated_cuda>")
endif()

if(WRENLITE_BUILD_TOOL)
  add_executable(profiler_bench bench/profiler_bench.cpp)
  target_link_libraries(profiler_bench PRIVATE wrenlite_tool)

  # The name is that of dnn::cpu_kernels().
  set(wrapped _ZN8wrenlite3dnn11cpu_kernelsENS0_15AlgorithmPolicyENS0_9PrecisionE)
  add_executable(load_and_run_with_wrong_kernels load_and_run/wrong_kernels.cpp
                 ../lite/load_and_run/main.cpp)
  target_link_libraries(load_and_run_with_wrong_kernels PRIVATE wrenlite_tool)
  target_compile_definitions(load_and_run_with_wrong_kernels PRIVATE WRAPPED="${wrapped}")
  target_link_options(load_and_run_with_wrong_kernels PRIVATE LINKER:--wrap=${wrapped})
endif()
add_subdirectory(fuzz)
add_subdirectory(reliability)
