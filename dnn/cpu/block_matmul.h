#pragma once

#include "dnn/cpu/streaming.h"
#include "dnn/cpu/weight_only_loops.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

/// For a problem that quantizes_a.
Kernel block_matmul(const MicroKernels& micro, const BlockLoops& loops, const WeightOnlyProblem& p,
                    int threads);

inline CodedOperand coded_operand(const WeightOnlyProblem& p, const Frame& frame) {
  return {CodedData::of(frame.inputs[1], frame.inputs[4], frame.inputs[5], p.has_real_zero_points),
          p.b.bits,
          p.b.depth,
          p.b.strips(),
          p.b.words(),
          p.b.blocks(),
          p.b.block_size / p.b.codes_per_word(),
          p.rows == 1 && bypasses_cache(frame)};
}

}  // namespace wrenlite::dnn::cpu
