# Settings for WebAssembly.
#
# Everything is compiled once, with -pthread. Atomic instructions also work on memory that is not
# shared, so the same objects link with and without threads.

set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-pthread -msimd128 -fwasm-exceptions)

# Twice what the deepest model needs. It lies first in memory, so that an overflow traps.
set(stack_bytes 1048576)
add_link_options(
  -fwasm-exceptions -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -Wno-pthreads-mem-growth
  -sSTACK_SIZE=${stack_bytes} LINKER:--stack-first
  # conda-forge has no Binaryen of the version that its Emscripten expects.
  -Wno-version-check)

# A program runs under node as a native one would: on the host's files and environment, with threads
# that start on demand. -O1 spares it Binaryen, which takes long and gains little but size.
set(in_program $<AND:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,$<NOT:$<BOOL:$<TARGET_PROPERTY:WRENLITE_JS_MODULE>>>>)
set(with_threads $<NOT:$<BOOL:$<TARGET_PROPERTY:WRENLITE_WITHOUT_THREADS>>>)
add_link_options(
  "$<${in_program}:-O1;-sENVIRONMENT=node;-sNODERAWFS;-sEXIT_RUNTIME;-sEXPORTED_RUNTIME_METHODS=ENV>"
  "$<${in_program}:--pre-js=${CMAKE_CURRENT_LIST_DIR}/node_environment.js>"
  "$<$<AND:${in_program},${with_threads}>:-sPROXY_TO_PTHREAD>"
  "$<${with_threads}:-pthread;-sDEFAULT_PTHREAD_STACK_SIZE=${stack_bytes}>")
