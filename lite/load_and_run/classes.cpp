#include "lite/load_and_run/classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "lite/src/files.h"

namespace wrenlite::tool {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// Half precision sums to 1 only roughly.
constexpr double kSumTolerance = 0.01;

void make_probabilities(std::span<double> scores) {
  require(std::none_of(scores.begin(), scores.end(), [](double x) { return std::isnan(x); }),
          "the scores of the classes hold a NaN");
  const auto sum = [&] { return std::accumulate(scores.begin(), scores.end(), 0.0); };
  const auto [lowest, highest] = std::minmax_element(scores.begin(), scores.end());
  if (*lowest >= 0 && std::abs(sum() - 1) < kSumTolerance) return;
  const double peak = *highest;
  for (double& score : scores) score = score == peak ? 1 : std::exp(score - peak);
  const double total = sum();
  for (double& score : scores) score /= total;
}

TopClasses likeliest(std::span<double> scores, const std::vector<std::string>& labels,
                     size_t count) {
  make_probabilities(scores);
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  TopClasses top(std::min(count, order.size()));
  for (size_t rank = 0; rank < top.size(); ++rank) {
    top[rank] = {order[rank], scores[order[rank]]};
    if (!labels.empty()) top[rank].label = labels[order[rank]];
  }
  return top;
}

}  // namespace

std::vector<std::string> read_labels(const std::string& path) {
  std::string text(as_text(formats::MappedFile(path).bytes()));
  require(text.find('\0') == std::string::npos, "'{}' is not UTF-8 text", path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  // Some spreadsheets on macOS end lines with a carriage return alone.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  std::istringstream lines(text);
  std::vector<std::string> labels;
  for (std::string line; std::getline(lines, line);) {
    labels.push_back(line.erase(line.find_last_not_of(" \t\r") + 1));
  }
  require(!labels.empty(), "'{}' holds no labels", path);
  return labels;
}

bool holds_classes(const Shape& shape) {
  if (shape.rank() == 0 || shape.product() == 0) return false;
  const Shape item = shape.slice(shape.rank() > 1, shape.rank());
  return item.product() > 1 && item.contains(item.product());
}

std::vector<TopClasses> top_classes(const Tensor& scores, const std::vector<std::string>& labels,
                                    int count) {
  const Shape& shape = scores.shape();
  require(holds_classes(shape), "the first output has the shape {}, not {{batch,classes}}", shape);
  const int64_t batch = shape.rank() > 1 ? shape[0] : 1;
  const int64_t classes = shape.product() / batch;
  // One label too many or too few would shift them all.
  require(labels.empty() || labels.size() == classes, "there are {} labels for {} classes",
          labels.size(), classes);
  std::vector<double> values = scores.to_doubles();
  std::vector<TopClasses> items(batch);
  for (int64_t item = 0; item < batch; ++item) {
    items[item] = likeliest(std::span(values).subspan(item * classes, classes), labels, count);
  }
  return items;
}

void print_top_classes(const std::vector<TopClasses>& items) {
  for (const TopClasses& top : items) {
    if (items.size() > 1) fmt::print("item {}:\n", &top - items.data());
    for (int rank = 1; const auto& [index, probability, label] : top) {
      fmt::print(
          "{}. {:6.2f}%  {}\n", rank++, 100 * probability,
          label ? fmt::format("{} (class {})", *label, index) : fmt::format("class {}", index));
    }
  }
}

}  // namespace wrenlite::tool
