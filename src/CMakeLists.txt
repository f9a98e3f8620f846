wrenlite_layer(graph FOLDER graph USES dnn_reference)
wrenlite_layer(ops FOLDER ops USES graph)
wrenlite_layer(passes FOLDER passes USES ops)
wrenlite_layer(runtime FOLDER runtime USES passes HOT)
wrenlite_layer(formats FOLDER formats USES ops
               LINKS third_party::flatbuffers third_party::protozero third_party::xxhash)
wrenlite_flatbuffers_schema(wrenlite_formats formats/mge/mge_graph.fbs)
wrenlite_flatbuffers_schema(wrenlite_formats formats/mge/mge_params.fbs)
wrenlite_flatbuffers_schema(wrenlite_formats formats/wren/wren.fbs)
