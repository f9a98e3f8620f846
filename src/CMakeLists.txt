wrenlite_layer(graph FOLDER graph USES dnn_reference)
wrenlite_layer(ops FOLDER ops USES graph)
wrenlite_layer(passes FOLDER passes USES ops)
wrenlite_layer(runtime FOLDER runtime USES passes dnn_device HOT)
# Little of it is on the path of a run.
set_source_files_properties(runtime/check_inputs.cpp runtime/model.cpp runtime/plan_cache.cpp
                            runtime/session.cpp runtime/stage.cpp runtime/state.cpp runtime/stream.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)
wrenlite_layer(quantize FOLDER quantize USES runtime HOT OUTSIDE_ENGINE)
wrenlite_layer(formats FOLDER formats USES ops
               LINKS third_party::flatbuffers third_party::protozero third_party::xxhash)
# Every byte of a .wren file goes through it, and -Os halves its speed.
set_source_files_properties(formats/checksum.cpp PROPERTIES COMPILE_OPTIONS -O2)
wrenlite_flatbuffers_schema(wrenlite_formats formats/mge/mge_graph.fbs)
wrenlite_flatbuffers_schema(wrenlite_formats formats/mge/mge_params.fbs)
wrenlite_flatbuffers_schema(wrenlite_formats formats/wren/wren.fbs)

# The graph API. It is C++ with templates, so it comes as a static library of the layers so far.
get_target_property(objects wrenlite_engine INTERFACE_LINK_LIBRARIES)
list(FILTER objects INCLUDE REGEX "TARGET_OBJECTS")
add_library(wrenlite_graph_api STATIC wrenlite/graph.cpp ${objects})
wrenlite_guard_statics(wrenlite_graph_api)
add_library(wrenlite::graph ALIAS wrenlite_graph_api)
set_target_properties(wrenlite_graph_api PROPERTIES OUTPUT_NAME wrenlite_graph)
target_compile_features(wrenlite_graph_api PUBLIC cxx_std_20)
target_link_libraries(wrenlite_graph_api PUBLIC wrenlite_graph)
