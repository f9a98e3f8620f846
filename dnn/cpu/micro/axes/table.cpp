#include "dnn/cpu/axis_loops.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const AxisLoops kAxisLoops = {};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
