# What the Python wheel holds besides its modules. scikit-build-core runs this; see pyproject.toml.

install(TARGETS lite_shared wrenlite_quantize_shared LIBRARY DESTINATION wrenlite)
# Where onnxruntime-genai looks for it, once the package has replaced ONNX Runtime.
install(TARGETS wrenlite_onnxruntime LIBRARY DESTINATION wrenlite/_site/onnxruntime/capi)
install(TARGETS load_and_run RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
wrenlite_install_notices(${SKBUILD_METADATA_DIR}/licenses/third_party)
