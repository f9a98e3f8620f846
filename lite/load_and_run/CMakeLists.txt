# wrenlite_tool is all of the program but main(), for tests and benchmarks to link.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(wrenlite_tool OBJECT ${sources})
target_link_libraries(wrenlite_tool PUBLIC wrenlite_engine third_party::gflags wrenlite_stb
                      wrenlite_quantize
                      INTERFACE $<TARGET_OBJECTS:wrenlite_stb> $<TARGET_OBJECTS:wrenlite_quantize>)
set_source_files_properties(profile/peak.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")

# The report's files become one string: @page.css@ in page.html stands for that file, and so on.
foreach(part page.html page.css format.js charts.js page.js)
  file(READ report/${part} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${part})
endforeach()
file(CONFIGURE OUTPUT generated/report_page.inc CONTENT "R\"page(${page.html})page\"" @ONLY)
set_source_files_properties(report/page.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(load_and_run main.cpp)
target_link_libraries(load_and_run PRIVATE wrenlite_tool)
if(MINGW)
  target_sources(load_and_run PRIVATE windows.rc)
elseif(WIN32)
  target_sources(load_and_run PRIVATE windows.manifest)
endif()
