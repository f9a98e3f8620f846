# libonnxruntime.so: ONNX Runtime's C API on top of wrenlite_c.h. It holds its own copy of the
# engine, so that it works wherever this one file is copied.
set(newest_version 40)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wrenlite_onnxruntime SHARED ${sources})
target_link_libraries(wrenlite_onnxruntime PRIVATE wrenlite_engine)
target_compile_definitions(wrenlite_onnxruntime PRIVATE
  WRENLITE_VERSION_TEXT="${PROJECT_VERSION}" WRENLITE_ORT_NEWEST_VERSION=${newest_version})
set_target_properties(wrenlite_onnxruntime PROPERTIES OUTPUT_NAME onnxruntime)
wrenlite_guard_statics(wrenlite_onnxruntime)
compile_in_batches(wrenlite_onnxruntime)

# A client asks for OrtGetApiBase@VERS_<the release that it was built with>. glibc gives it a symbol
# that has no version, if the library declares that node. So there is an empty node for each
# release, and the exports are left unlisted. Android's loader takes them only without the nodes.
set(script "{\n  global:\n    Ort*;\n  local: *;\n};\n")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(script "WRENLITE { local: [!O]*; };\n")
  foreach(minor RANGE 8 ${newest_version})
    foreach(patch RANGE 7)
      string(APPEND script "VERS_1.${minor}.${patch} {};\n")
    endforeach()
  endforeach()
endif()
file(CONFIGURE OUTPUT exports.map CONTENT "${script}")
wrenlite_export_only(wrenlite_onnxruntime ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
if(WIN32)
  target_sources(wrenlite_onnxruntime PRIVATE ordinals.def)
endif()

# Only on request, and into a folder that no loader searches, so that it never shadows the real one.
if(WRENLITE_INSTALL)
  include(GNUInstallDirs)
  set(where DESTINATION ${CMAKE_INSTALL_LIBDIR}/wrenlite COMPONENT onnxruntime EXCLUDE_FROM_ALL)
  install(TARGETS wrenlite_onnxruntime LIBRARY ${where} RUNTIME ${where} ARCHIVE ${where})
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # The other name that clients know it by.
    set(link ${CMAKE_CURRENT_BINARY_DIR}/libonnxruntime.so.1)
    file(CREATE_LINK libonnxruntime.so ${link} SYMBOLIC)
    install(FILES ${link} ${where})
  endif()
endif()
