# wrenlite_tool is all of the program but main(), for tests and benchmarks to link.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(wrenlite_tool OBJECT ${sources})
target_link_libraries(wrenlite_tool PUBLIC wrenlite_engine third_party::gflags wrenlite_stb
                      INTERFACE $<TARGET_OBJECTS:wrenlite_stb>)

add_executable(load_and_run main.cpp)
target_link_libraries(load_and_run PRIVATE wrenlite_tool)
