file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
wrenlite_layer(lite FOLDER . SOURCES ${sources} USES runtime formats dnn_cpu TOOLS_USE quantize
               LINKS third_party::json third_party::spdlog)
target_include_directories(wrenlite_lite PUBLIC include)
wrenlite_flatbuffers_schema(wrenlite_lite src/packed_model.fbs)
# spdlog uses parts of fmt that third_party/fmt.cpp does not compile.
set_source_files_properties(src/log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
if(WRENLITE_WITH_AES)
  target_link_libraries(wrenlite_lite PUBLIC third_party::mbedtls)
  set_source_files_properties(src/cipher_aes.cpp PROPERTIES COMPILE_DEFINITIONS WRENLITE_WITH_AES=1)
endif()

if(WRENLITE_BUILD_TOOL)
  add_subdirectory(load_and_run)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT WRENLITE_SELECTION)
  add_executable(model_needs model_needs/main.cpp)
  target_link_libraries(model_needs PRIVATE wrenlite_engine)
  target_include_directories(model_needs SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
endif()
