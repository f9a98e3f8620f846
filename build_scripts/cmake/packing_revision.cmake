# Writes OUTPUT, a source file that defines kPackingRevision as a digest of the files under FOLDER.
file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
set(digests "")
foreach(file IN LISTS files)
  file(SHA256 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 revision "${digests}")
string(SUBSTRING ${revision} 0 16 revision)
file(WRITE ${OUTPUT} "namespace wrenlite::dnn::cpu {
extern const char* const kPackingRevision = \"${revision}\";
}
")
