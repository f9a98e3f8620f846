#include "dnn/cpu/sampling_loops.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const SamplingLoops kSamplingLoops = {};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
