add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE lite_shared)

if(EMSCRIPTEN)
  add_executable(run_model_without_threads run_model.c)
  target_link_libraries(run_model_without_threads PRIVATE lite_shared)
  set_target_properties(run_model_without_threads PROPERTIES WRENLITE_WITHOUT_THREADS ON)
endif()
