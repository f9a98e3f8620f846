# Fails if a file under FOLDER includes a layer's header from outside the folders in ALLOWED.
file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${file} includes
       REGEX "^#include \"(dnn|graph|ops|passes|runtime|quantize|formats|lite|lite-c|src|\\.\\.)/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${ALLOWED})/")
  if(includes)
    message(FATAL_ERROR "${file} reaches outside its layer (${ALLOWED}): ${includes}")
  endif()
endforeach()
file(TOUCH ${STAMP})
