add_executable(example_own_buffers own_buffers.c)
add_executable(example_asynchronous asynchronous.c)
add_executable(example_one_call one_call.c)
add_executable(example_shared_weights shared_weights.cpp)
foreach(name own_buffers asynchronous one_call shared_weights)
  target_link_libraries(example_${name} PRIVATE wrenlite::lite)
endforeach()
# The C++ API asks no more of its users than MegEngine Lite's does.
set_target_properties(example_shared_weights PROPERTIES CXX_STANDARD 14)
