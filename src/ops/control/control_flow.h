#pragma once

#include "graph/builder.h"
#include "ops/control/loop.h"

/// Shorthands for the operators that hold subgraphs. A subgraph has a builder of its own, so every
/// value that it needs from outside must be handed in.
namespace wrenlite {

using ops::Record;

/// Writes a Loop:
///
///     LoopBuilder loop(builder);
///     const Var h = loop.state(h0);
///     loop.assign(h, h * gather(loop.fixed(xs), loop.counter(), 0));
///     loop.record(h, Record::all);
///     loop.limit(steps);
///     const auto [states, records] = loop.finish();
///
/// Within a pass, a state keeps the value that it had at the start.
class LoopBuilder {
 public:
  struct Results {
    std::vector<Var> states;
    std::vector<Var> records;
  };

  explicit LoopBuilder(Builder& outer) : outer_(outer) {}

  Builder& body() { return body_; }
  /// The number of passes before this one, as an int64 of rank 0.
  Var counter() const { return counter_; }

  // These take values of the outer graph.
  Var fixed(Var value);
  Var state(Var first);
  void limit(Var passes) { limit_ = passes; }
  /// Without this, there is always a first pass.
  void start_if(Var condition) { first_condition_ = condition; }

  // These take values of the body.
  void assign(Var state, Var next);
  void record(Var value, Record what);
  void repeat_while(Var condition) { condition_ = condition; }

  /// Adds the loop to the outer graph. The results are in the order of the calls above.
  Results finish();

 private:
  struct Input {
    Var outside;
    Var inside;
    Var next;
  };

  Builder& outer_;
  Builder body_;
  Var counter_ = body_.input("counter");
  Var limit_;
  Var first_condition_;
  Var condition_;
  std::vector<Input> states_;
  std::vector<Input> fixed_;
  std::vector<Var> recorded_;
  std::vector<Record> records_;
};

using Branch = FunctionRef<std::vector<Var>(const std::vector<Var>& inputs)>;

/// Each branch is called once, with its own stand-ins for `inputs`, and returns its results.
std::vector<Var> if_else(Var condition, const std::vector<Var>& inputs, Branch then_branch,
                         Branch else_branch);

}  // namespace wrenlite
