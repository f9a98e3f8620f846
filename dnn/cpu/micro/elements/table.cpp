#include "dnn/cpu/element_loops.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const ElementLoops kElementLoops = {};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
