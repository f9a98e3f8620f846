# wrenlite_layer(<name> FOLDER <folder> [USES <layer>...] [LINKS <target>...] [SOURCES <file>...] [HOT]
#                [OUTSIDE_ENGINE] [TOOLS_USE <layer>...])
#
# Defines the object library wrenlite_<name> from the sources in <folder> (all of them, unless
# SOURCES lists some). The build fails if one of its files includes a header of a layer that it
# does not use, directly or through another. HOT layers are optimised for speed, not size. A layer that
# is OUTSIDE_ENGINE does not go into the libraries. TOOLS_USE names layers that only the folder's
# other targets link.
function(wrenlite_layer name)
  cmake_parse_arguments(ARG "HOT;OUTSIDE_ENGINE" "FOLDER" "USES;LINKS;SOURCES;TOOLS_USE" ${ARGN})
  set(target wrenlite_${name})
  get_filename_component(folder ${ARG_FOLDER} ABSOLUTE)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  if(NOT ARG_SOURCES)
    set(ARG_SOURCES ${files})
  endif()

  file(RELATIVE_PATH prefix ${PROJECT_SOURCE_DIR} ${folder})
  string(REGEX REPLACE "^src/" "" visible ${prefix})
  list(TRANSFORM ARG_USES PREPEND wrenlite_)
  foreach(used IN LISTS ARG_USES)
    get_target_property(inherited ${used} WRENLITE_VISIBLE)
    list(APPEND visible ${inherited})
  endforeach()
  list(APPEND visible ${ARG_TOOLS_USE})
  list(REMOVE_DUPLICATES visible)

  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${name}.includes_checked)
  set(checker ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
  list(JOIN visible "|" allowed)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DALLOWED=${allowed} -DSTAMP=${stamp} -P ${checker}
    DEPENDS ${files} ${checker}
    COMMENT "Checking what ${prefix} includes"
    VERBATIM)

  add_library(${target} OBJECT ${ARG_SOURCES} ${stamp})
  set_target_properties(${target} PROPERTIES WRENLITE_VISIBLE "${visible}")
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PUBLIC ${ARG_USES} ${ARG_LINKS})
  if(ARG_HOT)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
  endif()
  if(NOT ARG_OUTSIDE_ENGINE)
    wrenlite_add_to_engine(${target})
  endif()
endfunction()

# wrenlite_engine stands for the objects of all layers: link it to get the whole engine.
add_library(wrenlite_engine INTERFACE)
function(wrenlite_add_to_engine target)
  target_link_libraries(wrenlite_engine INTERFACE ${target} $<TARGET_OBJECTS:${target}>)
endfunction()
