#include "dnn/cpu/product_loops.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const ProductLoops kProductLoops = {};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
