#pragma once

#include <span>

#include "dnn/core/kernels.h"
#include "graph/graph.h"

namespace wrenlite {

/// What static inference did with the inputs' shapes, in a form that can be run again on others.
/// Like layers of a network share their calls, so a program is far shorter than its graph.
///
/// It is speculative, as a tracing compiler is. Its guards say what the plan that was made from
/// the same inference relies on, and a run that breaks one fails.
class ShapeProgram {
 public:
  /// The type and, for constants, the elements of all values with one Origin.
  struct Fact {
    TensorType type;
    Tensor constant;
    /// Counts its changes.
    uint64_t version = 0;
  };

  /// Brings the facts up to date. If it returns false, the plan does not suit these inputs.
  bool run(std::span<const TensorView> inputs, const dnn::Kernels& kernels);

  const Fact& fact(Origin origin) const { return facts_[origin]; }
  const Fact& input(size_t index) const { return facts_[inputs_[index]]; }
  /// An estimate.
  int64_t held_bytes() const;

  // The guards. Those on kFixed always hold.
  void pin(Origin origin) { facts_[origin].is_pinned = true; }
  void bound(const Bound& bound);
  void tie(const EqualExtents& extents);

 private:
  friend class ShapeTrace;
  class Replay;

  struct GuardedFact : Fact {
    uint64_t last_run = 0;
    bool is_pinned = false;
    std::vector<Bound> bounds;
  };

  /// A node that is left when an operator has been expanded.
  struct Leaf {
    enum class Fate : uint8_t { kept, folded, postponed };
    Node node;
    Fate fate = Fate::kept;
  };

  /// Ties a value of a call to its fact. It is small, because a run looks at all of them.
  struct Link {
    static constexpr uint64_t kUnpublished = UINT64_MAX;

    Origin origin = kFixed;
    /// Whether the value has changed since the call was last replayed to its end.
    bool has_changed = false;
    /// The version of the fact that the value agrees with.
    uint64_t version = 0;
  };

  /// The inference of one node of the source.
  struct Call {
    Node node;
    /// One for each input, and then those that it made. All ids in a call are indices into this.
    /// Weights that inference did not read have only their types.
    std::vector<Value> values;
    std::vector<Leaf> leaves;
    /// One per value.
    std::vector<Link> links;

    size_t input_count() const { return node.inputs.size(); }
  };

  void set_input(Origin origin, const TensorView& view);
  void update(Call& call, Replay& replay);
  void publish(Origin origin, const TensorType& type, const Tensor& constant);

  /// The first stands for kFixed.
  std::vector<GuardedFact> facts_{1};
  std::vector<Origin> inputs_;
  std::vector<Call> calls_;
  std::vector<EqualExtents> ties_;
  int64_t foldable_bytes_ = 0;
  uint64_t runs_ = 0;
};

}  // namespace wrenlite
