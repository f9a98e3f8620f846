# Compiles the sources of a folder as one batch, apart from those that include selection.h or have
# options of their own, which make others. Parsing and instantiating the standard library takes most
# of a small source's time, and a batch does that once. So the names that are local to a source must
# differ from the others' in its folder.
#
# CMake's own UNITY_BUILD has absolute paths in its files, which would keep checkouts from sharing
# ccache's objects, and cannot give WRENLITE_SELECTION to some batches only.

function(compile_in_batches target)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set(groups "")
  foreach(source IN LISTS sources)
    get_filename_component(source ${source} ABSOLUTE BASE_DIR ${folder})
    set(where ${source} TARGET_DIRECTORY ${target})
    set(own_settings "")
    foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES OBJECT_DEPENDS)
      get_property(setting SOURCE ${where} PROPERTY ${property})
      string(APPEND own_settings "${setting}")
    endforeach()
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    # OpenBLAS's sources stay apart so that its build shares all other objects, and the platform's so
    # that a test can see what the others ask of the system.
    if(own_settings OR path MATCHES "^\\.\\.|openblas|core/platform")
      continue()
    endif()
    get_filename_component(group ${path} DIRECTORY)
    get_property(options SOURCE ${where} PROPERTY COMPILE_OPTIONS)
    if(options)
      string(MAKE_C_IDENTIFIER "${options}" name)
      string(APPEND group /${name})
    endif()
    file(STRINGS ${source} uses_selection REGEX "^#include \"dnn/core/selection.h\"")
    if(uses_selection)
      string(APPEND group /selected)
    endif()
    list(APPEND groups ${group})
    set(options_of_${group} "${options}")
    list(APPEND members_of_${group} ${path})
    set_property(SOURCE ${where} PROPERTY HEADER_FILE_ONLY ON)
  endforeach()

  list(REMOVE_DUPLICATES groups)
  foreach(group IN LISTS groups)
    list(JOIN members_of_${group} "\"\n#include \"" text)
    set(batch ${PROJECT_BINARY_DIR}/batches/${group}.cpp)
    file(CONFIGURE OUTPUT ${batch} CONTENT "#include \"${text}\"\n")
    set_property(SOURCE ${batch} TARGET_DIRECTORY ${target}
                 PROPERTY COMPILE_OPTIONS ${options_of_${group}})
    target_sources(${target} PRIVATE ${batch})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

foreach(layer dnn_core dnn_reference dnn_cpu graph ops passes runtime quantize formats lite lite_c tool)
  if(TARGET wrenlite_${layer})
    compile_in_batches(wrenlite_${layer})
  endif()
endforeach()
