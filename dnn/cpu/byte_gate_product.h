#pragma once

#include "dnn/core/recurrent.h"
#include "dnn/cpu/gemm.h"
#include "dnn/cpu/quantized_loops.h"

namespace wrenlite::dnn::cpu {

/// The product of an LSTM's GateProduct, with the same panels, for weights of 8 bits.
class ByteGateProduct {
 public:
  ByteGateProduct(const MicroKernels& micro, const DotLoops& dot, const RecurrentProblem& problem);

  /// In words: the panels, and then the total of each column.
  int64_t packed_size() const { return panels_.size() + columns_; }
  /// Reserves the working memory of this many calls of multiply() at once.
  void reserve(ScratchPlan& scratch, int tasks);

  /// `weights` are those of all gates of one direction.
  void pack(const uint8_t* weights, Word* packed) const;
  /// Orders the zero points and scales as the columns are. Once in each run.
  void arrange_parameters(const Frame& frame) const;
  /// Quantises the states of the whole batch, and gives their products as floats.
  void multiply(const Frame& frame, int task, int64_t direction, Source state, const Word* packed,
                IndexRange panels, bool backwards, Target sums) const;

 private:
  static constexpr int64_t kGates = gate_count(Cell::lstm);

  /// The column of a row of the weights.
  int64_t column_of(int64_t gate, int64_t unit) const;
  Encoding encoding_of(Source state) const;

  const MicroKernels* micro_;
  const DotLoops* dot_;
  int64_t directions_;
  int64_t batch_;
  int64_t hidden_;
  DType weight_type_;
  /// What is subtracted from the weights and their zero points, to make them signed.
  int32_t weight_offset_;
  /// Both padded: the values in a row of the state, and the columns.
  int64_t depth_;
  int64_t columns_;
  Panels panels_;
  ScratchArray<Word> zeros_;
  ScratchArray<int32_t> zero_points_;
  ScratchArray<float> scales_;
  ScratchArray<uint8_t> bytes_;
  ScratchArray<uint8_t> staged_;
  ScratchArray<int32_t> state_totals_;
  ScratchArray<Word> sums_;
};

}  // namespace wrenlite::dnn::cpu
