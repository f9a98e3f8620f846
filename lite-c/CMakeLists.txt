file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
wrenlite_layer(lite_c FOLDER . SOURCES ${sources} USES lite)
target_include_directories(wrenlite_lite_c PUBLIC include)

get_target_property(objects wrenlite_engine INTERFACE_LINK_LIBRARIES)
list(FILTER objects INCLUDE REGEX "TARGET_OBJECTS")
add_library(lite_shared SHARED ${objects})
add_library(lite_static STATIC ${objects})
add_library(wrenlite::lite ALIAS lite_shared)
add_library(wrenlite::lite_static ALIAS lite_static)

set_target_properties(lite_shared PROPERTIES EXPORT_NAME lite)

# What the static library needs, by name, so that a project in C can link it, installed or not.
set(system_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM system_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
find_package(Threads REQUIRED)
string(REGEX REPLACE "^-l?" "" thread_library "${CMAKE_THREAD_LIBS_INIT}")
list(APPEND system_libraries ${thread_library} ${CMAKE_DL_LIBS})

foreach(library lite_shared lite_static)
  wrenlite_guard_statics(${library})
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/lite/include>")
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:Threads::Threads>)
  if(WRENLITE_mbedcrypto_ARCHIVE)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:third_party::mbedtls>)
  endif()
endforeach()
if(WRENLITE_mbedcrypto_ARCHIVE)
  target_link_libraries(lite_static INTERFACE $<INSTALL_INTERFACE:mbedcrypto>)
endif()
target_link_libraries(lite_static INTERFACE ${system_libraries})
if(WRENLITE_mbedcrypto_ARCHIVE)
  list(PREPEND system_libraries mbedcrypto)
endif()
set_target_properties(lite_static PROPERTIES WRENLITE_SYSTEM_LIBRARIES "${system_libraries}")

# dlclose() leaves the library mapped, so that it cannot pull the code from under a network's threads.
target_link_options(lite_shared PRIVATE LINKER:-z,nodelete)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(lite_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(lite_shared PROPERTIES LINK_DEPENDS ${exports})

# The 1.8 shim may be renamed to liblite_shared.so, so it has to find the real library under another
# name, liblite_shared.so.1. It learns that name by being linked with an empty library that has it.
set(core_name liblite_shared.so.1)
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(lite_core_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(lite_core_name PROPERTIES
  OUTPUT_NAME lite_shared SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(wrenlite_1_8 SHARED shim/config_1_8.c)
target_include_directories(wrenlite_1_8 PRIVATE
  include ${PROJECT_SOURCE_DIR}/lite/include ${PROJECT_SOURCE_DIR})
target_link_options(wrenlite_1_8 PRIVATE LINKER:--no-as-needed)
target_link_libraries(wrenlite_1_8 PRIVATE lite_core_name)
set_target_properties(wrenlite_1_8 PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
add_dependencies(wrenlite_1_8 lite_shared)
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK liblite_shared.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${core_name} SYMBOLIC)
