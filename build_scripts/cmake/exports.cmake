# wrenlite_export_only(<library> <version script>) makes a shared library export only what the script
# lists as global, one pattern a line, and stay mapped after dlclose(), which could otherwise pull
# the code from under its threads.
#
# A DLL exports what is marked dllexport, and pins itself when it starts a thread. Apple's loader
# never unloads a library that has thread-local variables, as the engine does.

function(wrenlite_export_only library script)
  get_filename_component(script ${script} ABSOLUTE)
  if(APPLE)
    file(STRINGS ${script} patterns REGEX "^ *[A-Za-z_][^ ]*;$")
    string(REGEX MATCHALL "[^ ;\\]+" patterns "${patterns}")
    list(JOIN patterns "\n_" text)
    set(list_file ${CMAKE_CURRENT_BINARY_DIR}/${library}.exports)
    file(CONFIGURE OUTPUT ${list_file} CONTENT "_${text}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    target_link_options(${library} PRIVATE LINKER:-exported_symbols_list,${list_file})
  elseif(NOT WIN32)
    target_link_options(${library} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  endif()
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
