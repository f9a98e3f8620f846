find_package(Threads REQUIRED)

# The tests in this folder run these programs.
foreach(program many_threads while_exiting)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE wrenlite::lite Threads::Threads)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()

add_executable(failing_allocations failing_allocations.cpp)
target_link_libraries(failing_allocations PRIVATE wrenlite_engine)
target_link_options(failing_allocations PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)
