add_library(fuzz_exercise OBJECT exercise.cpp elements.cpp)
target_link_libraries(fuzz_exercise PUBLIC wrenlite_engine)

add_executable(damaged_models damaged_models.cpp)
target_link_libraries(damaged_models PRIVATE fuzz_exercise wrenlite_engine)
add_executable(split_model split_model.cpp custom_operators.cpp)
target_link_libraries(split_model PRIVATE wrenlite_engine)

# Other builds only compile a fuzzer, which keeps it working and lets clang-tidy see it.
function(add_fuzzer name)
  if(WRENLITE_FUZZ)
    add_executable(${name} ${name}.cpp ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer -static-libsan)
  else()
    add_library(${name} OBJECT ${name}.cpp ${ARGN})
  endif()
  target_link_libraries(${name} PRIVATE wrenlite_engine)
endfunction()

add_fuzzer(model_fuzzer custom_operators.cpp tree.cpp mutate_graph.cpp mutate_mge.cpp mutate_onnx.cpp)
target_link_libraries(model_fuzzer PRIVATE fuzz_exercise)
target_include_directories(model_fuzzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
add_fuzzer(api_fuzzer api_models.cpp)
if(WRENLITE_BUILD_TOOL)
  add_fuzzer(npy_fuzzer)
  target_link_libraries(npy_fuzzer PRIVATE wrenlite_tool)
endif()

if(WRENLITE_FUZZ)
  # The mutators are not under test, and their coverage would only mislead.
  set_source_files_properties(tree.cpp mutate_graph.cpp mutate_mge.cpp mutate_onnx.cpp
                              exercise.cpp elements.cpp
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  set(schema ${PROJECT_SOURCE_DIR}/src/formats/mge/mge_graph.fbs)
  add_custom_command(TARGET model_fuzzer POST_BUILD
    COMMAND ${WRENLITE_FLATC} --binary --schema -o $<TARGET_FILE_DIR:model_fuzzer> ${schema})
endif()
