file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
wrenlite_layer(lite FOLDER . SOURCES ${sources} USES runtime formats dnn_cpu
               LINKS third_party::json third_party::spdlog)
target_include_directories(wrenlite_lite PUBLIC include)
