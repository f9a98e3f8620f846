# The 1.8 shim may be renamed to liblite_shared.so, so it has to find the real library under another
# name, liblite_shared.so.1. It learns that name by being linked with an empty library that has it.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(lite_core_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(lite_core_name PROPERTIES
  OUTPUT_NAME lite_shared SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(wrenlite_1_8 SHARED config_1_8.c)
target_include_directories(wrenlite_1_8 PRIVATE
  ../include ${PROJECT_SOURCE_DIR}/lite/include ${PROJECT_SOURCE_DIR})
target_link_options(wrenlite_1_8 PRIVATE LINKER:--no-as-needed)
target_link_libraries(wrenlite_1_8 PRIVATE lite_core_name)
set_target_properties(wrenlite_1_8 PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
add_dependencies(wrenlite_1_8 lite_shared)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK liblite_shared.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblite_shared.so.1 SYMBOLIC)
