#include "dnn/core/dtype.h"

#include <array>

namespace wrenlite {

std::string_view describe(DType dtype) {
  static constexpr std::array kNames = {"float32", "float16", "bfloat16", "float64", "int8",
                                        "int16",   "int32",   "int64",    "uint8",   "uint16",
                                        "uint32",  "uint64",  "bool"};
  return kNames.at(static_cast<size_t>(dtype));
}

int64_t element_bytes(DType dtype) {
  return visit_dtype(dtype, []<class T>() { return int64_t{sizeof(T)}; });
}

}  // namespace wrenlite
