#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "ops/control/sequence.h"

namespace wrenlite::formats::onnx {
namespace {

/// The two values of the sequence in input 0, followed by `more`.
std::vector<Var> sequence_and(NodeReader& n, std::vector<Var> more) {
  const Operand sequence = n.operand(0);
  require(static_cast<bool>(sequence.shapes), "input 0 must be a sequence");
  more.insert(more.begin(), {sequence.tensor, sequence.shapes});
  return more;
}

void give_sequence(NodeReader& n, const Operator& op, const std::vector<Var>& inputs) {
  const std::vector<Var> parts = n.builder().add(op, inputs, 2);
  n.gives({parts[0], parts[1]});
}

void empty(NodeReader& n) {
  n.gives({n.builder().constant(Tensor({n.dtype("dtype", DType::f32), {0}})),
           n.builder().constant(Tensor({DType::i64, {0, kMaxRank}}))});
}

void join(NodeReader& n) {
  n.becomes(ops::JoinSequence{n.integer("axis"), n.flag("new_axis")}, sequence_and(n, {}));
}

void split_to_sequence(NodeReader& n) {
  give_sequence(n, ops::SplitToSequence{n.integer("axis", 0), n.flag("keepdims", true)},
                {n.input(0), n.optional_input(1)});
}

// Whether an optional holds anything is known while importing, so it is simply that thing.

void optional(NodeReader& n) {
  n.disregard("type");
  n.gives(n.operand(0));
}

void get_element(NodeReader& n) {
  require(static_cast<bool>(n.operand(0).tensor), "the optional is empty");
  n.gives(n.operand(0));
}

constexpr Rule kSequencesRules[] = {
    {"ConcatFromSequence", join},
    {"Optional", optional},
    {"OptionalGetElement", get_element},
    {"OptionalHasElement",
     [](NodeReader& n) { n.gives(scalar(n, static_cast<bool>(n.operand(0).tensor))); }},
    {"SequenceAt",
     [](NodeReader& n) { n.becomes(ops::SequenceAt{}, sequence_and(n, {n.input(1)})); }},
    {"SequenceConstruct", [](NodeReader& n) { give_sequence(n, ops::MakeSequence{}, n.inputs()); }},
    {"SequenceEmpty", empty},
    {"SequenceErase",
     [](NodeReader& n) {
       give_sequence(n, ops::EditSequence{}, sequence_and(n, {n.optional_input(1)}));
     }},
    {"SequenceInsert",
     [](NodeReader& n) {
       give_sequence(n, ops::EditSequence{}, sequence_and(n, {n.optional_input(2), n.input(1)}));
     }},
    {"SequenceLength", [](NodeReader& n) { n.gives(extent_of(sequence_and(n, {})[1], 0)); }},
    {"SplitToSequence", split_to_sequence},
};

}  // namespace

Rules sequence_rules() { return selected_rules<"onnx", kSequencesRules>(); }

}  // namespace wrenlite::formats::onnx
