add_library(example_picture STATIC picture.cpp)
target_link_libraries(example_picture PUBLIC wrenlite::graph PRIVATE third_party::stb)

foreach(name rnn saliency fine_tune)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE example_picture wrenlite::graph)
endforeach()
