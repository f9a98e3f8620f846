#pragma once

#include <memory>
#include <vector>

#include "lite/src/settings.h"
#include "lite/src/strided_array.h"
#include "runtime/session.h"

namespace wrenlite {

/// The lite::Tensor of one input or output, with its settings.
struct IoTensor {
  lite::IO io;
  std::shared_ptr<lite::Tensor> tensor;
  /// For the discrete input, which the caller gives as these and not as `tensor`.
  std::vector<std::shared_ptr<lite::Tensor>> pieces;
  /// An input of rank 0, which the caller sees as {1}.
  bool is_scalar = false;
  /// During a run: the tensor as it was, so that nothing the caller does can free its memory.
  StridedArray held;
  /// Stands in for a tensor that the session cannot use directly, such as a strided one.
  StridedArray staging;
};

/// The caller's tensors for the inputs and outputs of a graph, and their way into and out of a run.
class IoTensors {
 public:
  /// Gives each input its declared or configured layout, and each output the one that follows.
  IoTensors(const Session& session, const Settings& settings);
  /// Moves into the tensors that `earlier` has under the same names, which the caller may hold.
  void take_over_tensors(const IoTensors& earlier);

  /// Both are in the graph's order.
  const std::vector<IoTensor>& inputs() const { return inputs_; }
  const std::vector<IoTensor>& outputs() const { return outputs_; }
  /// An Error that lists the names there are, if none is `name`.
  const IoTensor& find(const std::string& name, LiteTensorPhase phase) const;

  /// Notes where the inputs are now. It comes before each run, on the caller's thread.
  std::span<const TensorView> hold_inputs();
  void run(Session& session, StepObserver* observer);
  /// Takes away the outputs' layouts, so that an earlier result cannot pass for a new one.
  void invalidate_outputs();

 private:
  void infer_output_layouts(const Session& session);
  void* output_memory(IoTensor& output, const TensorType& type);

  std::vector<IoTensor> inputs_;
  std::vector<IoTensor> outputs_;
  std::vector<TensorView> input_views_;
};

}  // namespace wrenlite
