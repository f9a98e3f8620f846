# What the Python wheel holds besides its modules. scikit-build-core runs this; see pyproject.toml.

install(TARGETS lite_shared wrenlite_quantize_shared LIBRARY DESTINATION wrenlite)
install(TARGETS load_and_run RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})

get_property(dependencies GLOBAL PROPERTY WRENLITE_DEBIAN_PACKAGES)
foreach(package IN LISTS dependencies)
  install(FILES /usr/share/doc/${package}/copyright
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third_party RENAME ${package} OPTIONAL)
endforeach()
