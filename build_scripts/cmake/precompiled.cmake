# Precompiled headers, for GCC and the sources that unity.cmake does not put in batches.
#
# target_precompile_headers() would put the .gch, whose bytes differ from build to build, into
# ccache's keys. Here a source is only told to include a header, and GCC finds that header's .gch on
# the include path. ccache sees plain text, so checkouts and build folders still share objects.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CONFIGURATION_TYPES
   OR CMAKE_DISABLE_PRECOMPILE_HEADERS)
  return()
endif()

function(force_include target header)
  # GCC crashes on -fpch-deps without -MD, which compile_commands.json would lack.
  set(flags "-Winvalid-pch -MD -fpch-deps -include ${header}")
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    get_filename_component(source ${source} ABSOLUTE BASE_DIR ${folder})
    set(where ${source} TARGET_DIRECTORY ${target})
    # A .gch is sound only with the options that it was made with.
    get_property(own_options SOURCE ${where} PROPERTY COMPILE_OPTIONS)
    get_property(skip SOURCE ${where} PROPERTY SKIP_PRECOMPILE_HEADERS)
    if(NOT own_options AND NOT skip)
      set_property(SOURCE ${where} PROPERTY COMPILE_FLAGS "${flags}")
    endif()
  endforeach()
endfunction()

# precompile(<name> <first target> <target>...) starts each source of the targets with
# precompiled/<name>.h. All must have the options of the first, and at least its definitions.
function(precompile name first)
  set(header build_scripts/cmake/precompiled/${name}.h)
  set(compiled ${first}_pch)
  add_library(${compiled} OBJECT EXCLUDE_FROM_ALL ${header})
  set_source_files_properties(${header} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++-header)
  set_property(TARGET ${compiled} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${compiled} PROPERTY ${property} $<TARGET_PROPERTY:${first},${property}>)
  endforeach()
  if(CMAKE_CXX_COMPILER_LAUNCHER)
    # ccache stores a .gch only with this sloppiness. In depend mode it still sees changed macros.
    set_property(TARGET ${compiled} PROPERTY CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1
                 CCACHE_SLOPPINESS=pch_defines,time_macros ${CMAKE_CXX_COMPILER_LAUNCHER})
  endif()

  set(folder ${PROJECT_BINARY_DIR}/precompiled/${first})
  file(MAKE_DIRECTORY ${folder}/build_scripts/cmake/precompiled)
  add_custom_command(
    OUTPUT ${folder}/${header}.gch
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_OBJECTS:${compiled}> ${folder}/${header}.gch
    DEPENDS ${compiled} $<TARGET_OBJECTS:${compiled}>
    COMMENT "Precompiled ${name}.h for ${first}"
    VERBATIM)
  add_custom_target(${first}_gch DEPENDS ${folder}/${header}.gch)
  foreach(target ${first} ${ARGN})
    if(TARGET ${target})
      add_dependencies(${target} ${first}_gch)
      target_include_directories(${target} BEFORE PRIVATE ${folder})
      force_include(${target} ${header})
    endif()
  endforeach()
endfunction()

# It is x86's intrinsics that are slow to parse.
if(WRENLITE_ARCHITECTURE STREQUAL x86_64)
  foreach(isa IN LISTS WRENLITE_INSTRUCTION_SETS)
    precompile(inner_loops wrenlite_${isa})
  endforeach()
endif()
if(WRENLITE_BUILD_TESTS)
  # Programs would have -fPIE, which the .gch of a library does not suit.
  target_compile_options(test_support PUBLIC -fPIC)
  precompile(tests test_support ${WRENLITE_TEST_PROGRAMS})
endif()

# A .gch forgets the pragmas with which Highway and Catch2 turn off these false warnings.
foreach(isa IN LISTS WRENLITE_INSTRUCTION_SETS)
  if(TARGET wrenlite_${isa}_gch)
    target_compile_options(wrenlite_${isa} PRIVATE -Wno-ignored-attributes)
  endif()
endforeach()
if(TARGET wrenlite_avx512)
  target_compile_options(wrenlite_avx512 PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
if(WRENLITE_BUILD_TESTS)
  target_compile_options(test_support PUBLIC -Wno-parentheses)
endif()
