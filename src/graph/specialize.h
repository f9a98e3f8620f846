#pragma once

#include <span>

#include "dnn/core/kernels.h"
#include "graph/shape_program.h"

namespace wrenlite {

class FoldCache;

/// A graph after static inference for one set of inputs: composite operators are expanded, and
/// whatever follows from constants and shapes alone has been computed.
struct Specialization {
  /// The part whose shapes are known. It has the source's inputs, and every value but a dynamic
  /// output has its type.
  Graph now;
  /// The part whose shapes depend on data. Its inputs are the outputs of `now` and then the
  /// forwarded inputs, and its outputs are the source's. Without it, `now` has the source's
  /// outputs.
  std::optional<Graph> later;
  /// Indices of the source's inputs.
  std::vector<size_t> forwarded_inputs;
  /// One per input: its elements if inference read them, so that the result holds only for those.
  std::vector<Tensor> assumed_inputs;
  /// One per output of the source; empty where the type is not known yet.
  std::vector<std::optional<TensorType>> output_types;
  /// Null unless it was asked for. `later` then holds for all inputs that the program accepts.
  std::unique_ptr<ShapeProgram> program;
};

struct SpecializeOptions {
  FoldCache* folds = nullptr;
  /// If so, operators may expand into fused ones, and `later` reads the source's inputs where they
  /// are, not copies that `now` gives.
  bool is_for_plan = false;
  /// The indices of inputs that `later` could not read, and gets copies of after all.
  std::span<const size_t> device_inputs;
  /// Asks for a ShapeProgram. Inputs with one number here are expected to keep one type.
  const std::vector<int>* input_classes = nullptr;
};

/// An input's data may be null; whatever needs it is then left for later.
Specialization specialize(const Graph& graph, std::span<const TensorView> inputs,
                          const dnn::Kernels& kernels, const SpecializeOptions& options = {});

/// The bytes that all folding in this graph may produce.
int64_t folding_limit(const Graph& graph);

/// The outputs of a node whose inputs are all constants. Returns nothing if they must be computed
/// at run time, because they are random or would be very large.
std::vector<Tensor> fold(const Graph& graph, const Node& node, const dnn::Kernels& kernels);

}  // namespace wrenlite
