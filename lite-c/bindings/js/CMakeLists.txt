# Makes the npm package in npm/: this folder's JavaScript, and two WebAssembly modules.
set(package ${PROJECT_BINARY_DIR}/npm)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} index.* package.json src/*.js)
foreach(file IN LISTS files)
  configure_file(${file} ${package}/${file} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/docs/web.md ${package}/README.md COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${package}/LICENSE COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/third_party/README.md ${package}/third_party/README.md COPYONLY)
get_property(dependencies GLOBAL PROPERTY WRENLITE_DEPENDENCIES)
list(REMOVE_ITEM dependencies catch2 gflags stb)
foreach(name IN LISTS dependencies)
  get_property(notices GLOBAL PROPERTY WRENLITE_NOTICE_${name})
  file(GLOB notices ${notices})
  file(COPY ${notices} DESTINATION ${package}/third_party/${name})
endforeach()

set(functions memalign free LITE_get_last_error wrenlite_get_last_error_kind wrenlite_open_memory
    wrenlite_get_inputs wrenlite_get_outputs wrenlite_get_metadata wrenlite_run_into wrenlite_free)
list(TRANSFORM functions PREPEND _)
list(JOIN functions , functions)

function(add_js_module name)
  add_executable(${name}_js module.c)
  set_target_properties(${name}_js PROPERTIES WRENLITE_JS_MODULE ON LINKER_LANGUAGE CXX
                        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${package}/wasm)
  target_link_libraries(${name}_js PRIVATE lite_static)
  target_link_options(${name}_js PRIVATE --no-entry -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0
                      -sEXPORTED_FUNCTIONS=${functions} -sENVIRONMENT=web,worker,node ${ARGN})
endfunction()

add_js_module(wrenlite -sEXPORTED_RUNTIME_METHODS=wasmMemory)
set_target_properties(wrenlite_js PROPERTIES WRENLITE_WITHOUT_THREADS ON)
add_js_module(wrenlite_threads -sEXPORTED_RUNTIME_METHODS=wasmMemory,PThread
              -sPTHREAD_POOL_SIZE=Module.workers)
