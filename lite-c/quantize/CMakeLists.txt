# libwrenlite_quantize.so, for Python. The default library exports only its API, so this one has its
# own copy of the parts of the engine that it uses.
add_library(wrenlite_quantize_shared SHARED quantize.cpp $<TARGET_OBJECTS:wrenlite_quantize>)
target_link_libraries(wrenlite_quantize_shared PRIVATE wrenlite_engine)
wrenlite_export_only(wrenlite_quantize_shared exports.map)
set_target_properties(wrenlite_quantize_shared PROPERTIES OUTPUT_NAME wrenlite_quantize)
