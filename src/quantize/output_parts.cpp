#include "quantize/output_parts.h"

#include <algorithm>
#include <numeric>

namespace wrenlite::quantize {
namespace {

// Longer axes count positions or words, not kinds of results.
constexpr int64_t kMaxExtent = 4096;
// Indices are in different parts if their root mean squares are this far apart, with none between.
constexpr double kGap = 3;
// The size of fewer values is a matter of chance.
constexpr double kMinValues = 8;
// A class whose probability never reached this was absent from the samples.
constexpr double kLikely = 0.1;
// A nearly constant part is measured against this share of its size.
constexpr double kLeastSpread = 0.1;
// With this many values for each class, an output is a dense prediction, such as SSD's.
constexpr double kMinDenseValues = 256;

struct Group {
  std::vector<int64_t> indices;
  Moments moments;
};

bool may_be_probabilities(const Moments& moments) {
  return moments.lowest >= 0 && moments.highest <= 1;
}

/// Such as the result of a softmax, whose classes share one scale however rare some are.
bool is_distribution(const std::vector<Moments>& axis) {
  double total = 0;
  for (const Moments& index : axis) total += index.mean();
  return std::all_of(axis.begin(), axis.end(), may_be_probabilities) && std::fabs(total - 1) < 1e-3;
}

/// Whether `group` is small only because the samples seldom excite it, as with a rare class or a
/// feature behind a ReLU. It then has the same scale as the `larger` group.
bool is_dormant(const Moments& group, const Moments& larger) {
  return 2 * group.zeros > group.count ||
         (may_be_probabilities(larger) && group.lowest >= 0 && group.highest < kLikely);
}

/// From the largest values to the smallest.
std::vector<Group> group_by_size(const std::vector<Moments>& axis) {
  const auto size = [&](int64_t index) { return std::sqrt(axis[index].mean_square()); };
  std::vector<int64_t> order(axis.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return size(a) > size(b); });

  std::vector<Group> groups;
  for (auto next = order.begin(); next != order.end();) {
    Group group;
    do {
      group.indices.push_back(*next);
      group.moments.add(axis[*next++]);
    } while (next != order.end() && kGap * size(*next) >= size(next[-1]));
    const bool is_chance = group.moments.count < kMinValues;
    if (groups.empty() || !(is_chance || is_dormant(group.moments, groups.back().moments)))
      groups.emplace_back();
    Group& last = groups.back();
    last.indices.insert(last.indices.end(), group.indices.begin(), group.indices.end());
    last.moments.add(group.moments);
  }
  return groups;
}

double variance(const Moments& moments) {
  return moments.mean_square() - moments.mean() * moments.mean();
}

/// In a dense prediction nearly all is background. Its distance from the other classes is no
/// information, so each class is taken about its own mean.
double spread_square_within_classes(const std::vector<Moments>& axis, const Moments& whole) {
  double sum = 0;
  for (const Moments& index : axis) sum += variance(index) * index.count;
  return std::max(sum / whole.count, std::pow(kLeastSpread, 4) * whole.mean_square());
}

Part make_part(std::optional<int> axis, Group group) {
  std::sort(group.indices.begin(), group.indices.end());
  const double mean_square = group.moments.mean_square();
  return {axis, std::move(group.indices), mean_square,
          std::max(variance(group.moments), kLeastSpread * kLeastSpread * mean_square)};
}

}  // namespace

std::string Part::text() const {
  constexpr int kMaxRanges = 4;
  if (!axis) return {};
  std::string text;
  int ranges = 0;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    if (++ranges > kMaxRanges) return fmt::format("{} and more on axis {}", text, *axis);
    text += fmt::format("{}{}", first > 0 ? ", " : "", indices[first]);
    if (last > first) text += fmt::format(" to {}", indices[last]);
  }
  return fmt::format("{} on axis {}", text, *axis);
}

void Moments::add(double value) {
  if (std::isfinite(value)) add({1, value == 0 ? 1. : 0., value, value * value, value, value});
}

void Moments::add(const Moments& other) {
  count += other.count;
  zeros += other.zeros;
  sum += other.sum;
  squares += other.squares;
  lowest = std::min(lowest, other.lowest);
  highest = std::max(highest, other.highest);
}

void PartFinder::add(const Shape& shape, std::span<const double> values) {
  if (!axes_) {
    axes_.emplace();
    for (const int64_t extent : shape) axes_->emplace_back(extent <= kMaxExtent ? extent : 0);
  }
  if (std::ssize(*axes_) != shape.rank()) axes_->clear();
  for (const double value : values) whole_.add(value);
  for (int axis = 0; axis < std::ssize(*axes_); ++axis) {
    std::vector<Moments>& indices = (*axes_)[axis];
    if (std::ssize(indices) != shape[axis] || shape[axis] == 1) indices.clear();
    const AxisSplit split = split_axes(shape, axis, axis + 1);
    const double* value = values.data();
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (Moments& index : indices) {
        for (int64_t i = 0; i < split.inner; ++i) index.add(*value++);
      }
    }
  }
}

std::vector<Part> PartFinder::parts() const {
  std::vector<Part> parts;
  Part whole = make_part(std::nullopt, {.moments = whole_});
  for (int axis = 0; axes_ && axis < std::ssize(*axes_); ++axis) {
    const std::vector<Moments>& indices = (*axes_)[axis];
    if (is_distribution(indices)) {
      if (indices[0].count >= kMinDenseValues)
        whole.spread_square = spread_square_within_classes(indices, whole_);
      continue;
    }
    std::vector<Group> groups = group_by_size(indices);
    if (groups.size() < 2) continue;
    for (Group& group : groups) parts.push_back(make_part(axis, std::move(group)));
  }
  if (parts.empty()) parts.push_back(whole);
  return parts;
}

}  // namespace wrenlite::quantize
