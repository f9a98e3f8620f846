# What `cmake --install` installs, and the packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(staging ${PROJECT_BINARY_DIR}/package)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wrenlite)

install(TARGETS lite_shared lite_static EXPORT wrenlite
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET wrenlite_1_8)
  install(TARGETS wrenlite_1_8)
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/liblite_shared.so.1 TYPE LIB)
endif()
install(DIRECTORY lite/include/ lite-c/include/ TYPE INCLUDE)
if(WRENLITE_BUILD_TOOL)
  install(TARGETS load_and_run)
endif()
# Only on request, because it needs NVIDIA's libraries, which no package of ours can depend on.
if(TARGET wrenlite_cuda)
  install(TARGETS wrenlite_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
          COMPONENT cuda EXCLUDE_FROM_ALL)
endif()

install(FILES LICENSE TYPE DOC)
install(FILES third_party/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/third_party)
wrenlite_install_notices(${CMAKE_INSTALL_DOCDIR}/third_party)

install(EXPORT wrenlite NAMESPACE wrenlite:: FILE wrenlite-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(${staging}/wrenlite-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/wrenlite-config-version.cmake DESTINATION ${cmake_folder})

# Paths are relative to the file, so that the tarball works wherever it is unpacked.
function(install_pkg_config name libraries flags)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN libraries " -l" libraries)
  file(CONFIGURE OUTPUT ${staging}/${name}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@to_headers@

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}@flags@
Libs: -L${libdir} -l@libraries@
]])
  install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(wrenlite lite_shared "")
get_target_property(static_dependencies lite_static WRENLITE_SYSTEM_LIBRARIES)
if(WIN32)
  set(static_flags " -DWRENLITE_STATIC")
endif()
install_pkg_config(wrenlite-static "lite_static;${static_dependencies}" "${static_flags}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_DIRECTORY ${staging})
  set(CPACK_PACKAGE_CONTACT "The Wrenlite project")
  set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
  set(CPACK_PACKAGE_DESCRIPTION
      "Runs ONNX and MegEngine models, through MegEngine Lite's C and C++ APIs.")
  string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libmbedtls-dev)
  if(CMAKE_CROSSCOMPILING)
    # The tool that finds dependencies reads only this machine's libraries.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libstdc++6")
  else()
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  endif()
  include(CPack)
endif()
