find_package(Threads REQUIRED)

# The tests in this folder run these programs.
add_executable(many_threads many_threads.cpp)
target_link_libraries(many_threads PRIVATE wrenlite::lite Threads::Threads)
target_include_directories(many_threads PRIVATE ${PROJECT_SOURCE_DIR})

add_executable(failing_allocations failing_allocations.cpp)
target_link_libraries(failing_allocations PRIVATE wrenlite_engine)
target_link_options(failing_allocations PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)
