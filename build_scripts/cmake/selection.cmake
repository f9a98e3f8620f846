# Applies WRENLITE_SELECTION to the few sources that look at it (see dnn/core/selection.h). All other
# objects are the same as in the full build, and so come from its cache.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${WRENLITE_SELECTION})
file(STRINGS ${WRENLITE_SELECTION} words REGEX "^[^#]")
foreach(word IN LISTS words)
  if(NOT word MATCHES "^(feature|format|isa|mge|onnx|operator|type):[A-Za-z0-9_]+$")
    message(FATAL_ERROR "${WRENLITE_SELECTION} has '${word}', not a line like 'operator:Conv'.")
  endif()
endforeach()
list(JOIN words " " selection)

file(GLOB_RECURSE sources dnn/*.cpp src/*.cpp lite/src/*.cpp lite-c/src/*.cpp
     ${PROJECT_BINARY_DIR}/batches/*/selected.cpp)
foreach(format onnx mge)
  if(NOT "format:${format}" IN_LIST words)
    list(FILTER sources EXCLUDE REGEX "/src/formats/${format}/")
  endif()
endforeach()
foreach(source IN LISTS sources)
  file(STRINGS ${source} uses_selection REGEX "^#include \"dnn/core/selection.h\"")
  if(uses_selection OR source MATCHES "/selected.cpp$")
    set_property(SOURCE ${source} DIRECTORY dnn src lite lite-c APPEND
                 PROPERTY COMPILE_DEFINITIONS "WRENLITE_SELECTION=\" ${selection} \"")
  endif()
endforeach()
