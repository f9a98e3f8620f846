file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
wrenlite_layer(lite_c FOLDER . SOURCES ${sources} USES lite)
target_include_directories(wrenlite_lite_c PUBLIC include)

get_target_property(objects wrenlite_engine INTERFACE_LINK_LIBRARIES)
list(FILTER objects INCLUDE REGEX "TARGET_OBJECTS")
if(EMSCRIPTEN)
  # WebAssembly has no shared libraries to speak of, so there both names are archives.
  add_library(lite_shared STATIC ${objects})
  target_link_options(lite_shared INTERFACE -fwasm-exceptions)
else()
  add_library(lite_shared SHARED ${objects})
endif()
add_library(lite_static STATIC ${objects})
add_library(wrenlite::lite ALIAS lite_shared)
add_library(wrenlite::lite_static ALIAS lite_static)

set_target_properties(lite_shared PROPERTIES EXPORT_NAME lite)

# What the static library needs, by name, so that a project in C can link it, installed or not.
set(system_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM system_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
find_package(Threads REQUIRED)
string(REGEX REPLACE "^-l?" "" thread_library "${CMAKE_THREAD_LIBS_INIT}")
list(APPEND system_libraries ${thread_library} ${WRENLITE_PLATFORM_LIBRARIES})

foreach(library lite_shared lite_static)
  wrenlite_guard_statics(${library})
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/lite/include>")
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:Threads::Threads>
                                           ${WRENLITE_PLATFORM_LIBRARIES})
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

wrenlite_export_only(lite_shared exports.map)
if(WIN32)
  target_compile_definitions(wrenlite_lite PUBLIC WRENLITE_EXPORTS)
  target_compile_definitions(lite_static INTERFACE WRENLITE_STATIC)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(shim)
endif()
