# What the Python wheel holds besides its modules. scikit-build-core runs this; see pyproject.toml.

# To CMake, a DLL is a RUNTIME file, and its import library an ARCHIVE.
function(install_into folder)
  install(TARGETS ${ARGN} LIBRARY DESTINATION ${folder} RUNTIME DESTINATION ${folder}
          ARCHIVE COMPONENT import_libraries EXCLUDE_FROM_ALL)
endfunction()

install_into(wrenlite lite_shared wrenlite_quantize_shared)
# Where onnxruntime-genai looks for it, once the package has replaced ONNX Runtime.
install_into(wrenlite/_site/onnxruntime/capi wrenlite_onnxruntime)
install(TARGETS load_and_run RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
wrenlite_install_notices(${SKBUILD_METADATA_DIR}/licenses/third_party)
