#include "ops/control/sequence.h"

#include <algorithm>

#include "ops/indexing/gather.h"
#include "ops/operator_kit.h"
#include "ops/shape/view.h"

namespace wrenlite::ops {
namespace {

// Each tensor of a sequence can become a few nodes of a plan.
constexpr int64_t kMaxLength = 1 << 16;

/// The sequence in inputs 0 and 1.
class Sequence {
 public:
  explicit Sequence(const ExpandContext& context) : elements_(context.input(0)) {
    const std::vector<int64_t> table = context.ints(1);
    for (size_t row = 0; row < table.size() / kMaxRank; ++row) {
      const int64_t* first = &table[row * kMaxRank];
      shapes_.emplace_back(std::span(first, std::find(first, first + kMaxRank, -1)));
      starts_.push_back(checked_add(starts_.back(), shapes_.back().product()));
    }
  }

  int64_t size() const { return std::ssize(shapes_); }
  const std::vector<Shape>& shapes() const { return shapes_; }
  /// The elements of the tensors [first, last).
  Var elements(int64_t first, int64_t last) const {
    return slice(elements_, 0, starts_[first], starts_[last]);
  }
  Var at(int64_t position) const {
    return reshape(elements(position, position + 1), shapes_[position]);
  }

 private:
  Var elements_;
  std::vector<Shape> shapes_;
  std::vector<int64_t> starts_ = {0};
};

void require_length(int64_t length) {
  require(length <= kMaxLength, "a sequence can hold at most {} tensors", kMaxLength);
}

Var flat(Var x) { return reshape(x, {x.shape().product()}); }

Var shape_table(Builder& builder, const std::vector<Shape>& shapes) {
  require_length(std::ssize(shapes));
  std::vector<int64_t> table(shapes.size() * kMaxRank, -1);
  for (size_t i = 0; i < shapes.size(); ++i)
    std::copy(shapes[i].begin(), shapes[i].end(), &table[i * kMaxRank]);
  return builder.constant(Tensor::of({std::ssize(shapes), kMaxRank}, table));
}

/// Parts of one shape already lie stacked, so the plan does not grow with their number.
Var join_like_parts(Var elements, int64_t count, Shape part, const JoinSequence& op) {
  const int axis = resolve_axis(op.axis, part.rank() + (op.new_axis ? 1 : 0));
  Shape stacked = part;
  stacked.insert(0, count);
  Dims order = Dims::iota(stacked.rank());
  order.erase(0);
  order.insert(axis, 0);
  const Var joined = transpose(reshape(elements, stacked), order);
  if (op.new_axis) return joined;
  part[axis] = checked_mul(part[axis], count);
  return reshape(joined, part);
}

}  // namespace

std::vector<Var> MakeSequence::expand(const ExpandContext& context) const {
  std::vector<Var> elements;
  std::vector<Shape> shapes;
  for (const Var x : context.inputs()) {
    elements.push_back(flat(x));
    shapes.push_back(x.shape());
  }
  return {concat(elements, 0), shape_table(context.builder(), shapes)};
}

std::vector<Var> SplitToSequence::expand(const ExpandContext& context) const {
  Builder& builder = context.builder();
  const Var x = context.input(0);
  const int64_t extent = x.shape()[x.shape().resolve_axis(axis)];
  const Tensor given = context.has_input(1) ? context.value(1) : Tensor::scalar(int64_t{1});
  const bool is_list = given.shape().rank() > 0;
  const int64_t step = is_list ? 1 : given.to_int();
  require(step > 0, "the parts cannot have a size of {}", step);
  const int64_t count = is_list ? given.size() : ceil_div(extent, step);
  require_length(count);
  if (count == 0) return {flat(x), shape_table(builder, {})};

  std::vector<Var> parts;
  if (is_list) parts = builder.add(Split{axis}, {x, context.input(1)}, count);
  for (int64_t i = 0; !is_list && i < count; ++i) {
    const Var part = slice(x, axis, i * step, (i + 1) * step);
    parts.push_back(keep_dims || context.has_input(1) ? part : squeeze(part, {axis}));
  }
  return builder.add(MakeSequence{}, parts, 2);
}

std::vector<Var> SequenceAt::expand(const ExpandContext& context) const {
  const Sequence sequence(context);
  return {sequence.at(checked_index(context.value(2).to_int(), sequence.size()))};
}

std::vector<Var> EditSequence::expand(const ExpandContext& context) const {
  const Var inserted = context.optional_input(3);
  if (inserted && !context.has_input(2)) {
    // Appending reads nothing of the sequence, so in a loop it grows in place.
    require_length(context.input(1).shape().product() / kMaxRank + 1);
    return {concat({context.input(0), flat(inserted)}, 0),
            concat({context.input(1), shape_table(context.builder(), {inserted.shape()})}, 0)};
  }
  const Sequence sequence(context);
  const int64_t size = sequence.size();
  int64_t position = context.has_input(2) ? context.value(2).to_int() : -1;
  if (!inserted || position != size) position = checked_index(position, size);

  std::vector<Shape> shapes = sequence.shapes();
  std::vector<Var> elements = {sequence.elements(0, position)};
  if (inserted) {
    shapes.insert(shapes.begin() + position, inserted.shape());
    elements.push_back(flat(inserted));
  } else {
    shapes.erase(shapes.begin() + position++);
  }
  elements.push_back(sequence.elements(position, size));
  return {concat(elements, 0), shape_table(context.builder(), shapes)};
}

std::vector<Var> JoinSequence::expand(const ExpandContext& context) const {
  const Sequence sequence(context);
  const std::vector<Shape>& shapes = sequence.shapes();
  if (!shapes.empty() && std::ranges::count(shapes, shapes[0]) == sequence.size() &&
      shapes[0].rank() < kMaxRank)
    return {join_like_parts(context.input(0), sequence.size(), shapes[0], *this)};
  std::vector<Var> parts;
  parts.reserve(sequence.size());
  for (int64_t i = 0; i < sequence.size(); ++i) {
    parts.push_back(new_axis ? unsqueeze(sequence.at(i), {axis}) : sequence.at(i));
  }
  return {concat(parts, axis)};
}

}  // namespace wrenlite::ops
