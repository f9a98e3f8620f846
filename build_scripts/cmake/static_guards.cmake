# Symbols cannot be renamed in objects that are left to link-time optimisation.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
if(CMAKE_CXX_FLAGS MATCHES -flto)
  add_compile_options(-fno-lto)
endif()

# wrenlite_guard_statics(<library>) makes fork() wait while any function-local static of the library
# is being initialised, with the wrappers in dnn/static_guards.cpp. An archive has its symbols
# renamed as the linker's --wrap would, so its host needs no flag, and keeps its own guards.
#
# Other systems have no fork(), or on Apple's, none that a process with threads may go on from.
function(wrenlite_guard_statics library)
  if(NOT CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
    return()
  endif()
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:wrenlite_static_guards>)
  get_target_property(type ${library} TYPE)
  set(renames "")
  foreach(name __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND renames --redefine-sym=${name}=__wrap_${name}
                          --redefine-sym=__real_${name}=${name})
    else()
      target_link_options(${library} PRIVATE LINKER:--wrap=${name})
    endif()
  endforeach()
  if(renames)
    add_custom_command(TARGET ${library} POST_BUILD
                       COMMAND ${CMAKE_OBJCOPY} ${renames} $<TARGET_FILE:${library}> VERBATIM)
  endif()
endfunction()
