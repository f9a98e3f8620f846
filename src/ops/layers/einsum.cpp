#include "ops/layers/einsum.h"

#include <algorithm>

#include "ops/operator_kit.h"

namespace wrenlite::ops {
namespace {

/// One letter per axis. The axes under "..." get the last few of these, so that they broadcast.
using Labels = std::string;
constexpr std::string_view kEllipsisLabels = "01234567";

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels filtered(Labels labels, FunctionRef<bool(char)> keep) {
  std::erase_if(labels, [&](char label) { return !keep(label); });
  return labels;
}

struct Term {
  Var x;
  Labels labels;

  int64_t extent(char label) const { return x.shape()[labels.find(label)]; }

  Shape extents(const Labels& some) const {
    Shape shape;
    for (const char label : some) shape.push_back(extent(label));
    return shape;
  }

  Var arranged(const Labels& order) const {
    Dims permutation;
    for (const char label : order) permutation.push_back(labels.find(label));
    return order == labels ? x : transpose(x, permutation);
  }
};

Labels parse_labels(std::string text, int64_t ellipsis_axes) {
  const size_t dots = text.find("...");
  if (dots != std::string::npos) text.erase(dots, 3);
  for (const char c : text) {
    require((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'), "'{}' is not a letter", c);
  }
  if (dots != std::string::npos && ellipsis_axes > 0) {
    text.insert(dots, kEllipsisLabels.substr(kMaxRank - ellipsis_axes));
  }
  return text;
}

/// Takes the diagonal of any two axes with the same label.
Term without_repeats(Term term) {
  for (int second = term.x.rank() - 1; second > 0; --second) {
    const char label = term.labels[second];
    const int first = term.labels.find(label);
    if (first == second) continue;
    const int64_t extent = term.extent(label);
    require(term.x.shape()[second] == extent, "the axes '{}' differ in extent", label);
    term.labels[second] = '*';
    const Labels others = filtered(term.labels, [&](char c) { return c != '*'; }).erase(first, 1);
    Dims order = Dims::iota(term.x.rank());
    order.erase(second);
    order.erase(first);
    Shape merged = term.x.shape().permuted(order);
    order.append({first, second});
    merged.push_back(extent * extent);
    const Var diagonal =
        slice(reshape(transpose(term.x, order), merged), -1, 0, INT64_MAX, extent + 1);
    return without_repeats({diagonal, others + label});
  }
  return term;
}

/// Sums over the axes whose labels are not `needed`.
Term summed(const Term& term, const Labels& needed) {
  Dims axes;
  for (int axis = 0; axis < term.x.rank(); ++axis) {
    if (!has(needed, term.labels[axis])) axes.push_back(axis);
  }
  if (axes.rank() == 0) return term;
  return {reduce(Reduction::sum, term.x, axes, false),
          filtered(term.labels, [&](char label) { return has(needed, label); })};
}

/// Moves the columns that lie outside the summed axes of b, such as the batch of a planar image,
/// to the batch axes, where a broadcasts. Otherwise b would have to be copied.
void batch_outer_columns(Term& a, const Term& b, const Labels& needed) {
  constexpr int64_t kFewestColumns = 16;
  const size_t inner = b.labels.find_first_not_of(needed);
  if (inner == Labels::npos) return;
  const Labels columns =
      filtered(b.labels.substr(inner), [&](char c) { return !has(a.labels, c); });
  if (b.extents(columns).product() < kFewestColumns) return;
  for (size_t axis = inner; axis-- > 0 && a.x.rank() < kMaxRank;) {
    if (!has(a.labels, b.labels[axis])) a = {unsqueeze(a.x, {0}), b.labels[axis] + a.labels};
  }
}

/// The product of two terms, summed over the labels that are not `needed`. Those start with the
/// result's, in its order.
Term contract(Term a, Term b, const Labels& needed) {
  // An axis of extent 1 broadcasts, so the other term is summed along it by itself.
  const auto sum_alone = [&](const Term& term, const Term& other) {
    return summed(term,
                  needed + filtered(other.labels, [&](char c) { return other.extent(c) != 1; }));
  };
  a = sum_alone(a, b);
  b = sum_alone(b, a);
  a = summed(a, needed + b.labels);
  // The operand that has the result's last axis gives the columns, which saves a transposition.
  const Labels kept = filtered(needed, [&](char c) { return has(a.labels + b.labels, c); });
  if (!kept.empty() && !has(b.labels, kept.back())) std::swap(a, b);
  batch_outer_columns(a, b, needed);
  const Labels batch =
      filtered(a.labels, [&](char c) { return has(b.labels, c) && has(needed, c); });
  const Labels inner = filtered(a.labels, [&](char c) { return !has(needed, c); });
  const Labels rows = filtered(a.labels, [&](char c) { return !has(b.labels, c); });
  const Labels columns = filtered(b.labels, [&](char c) { return !has(a.labels, c); });
  require(a.extents(inner) == b.extents(inner), "the axes '{}' have extents {} and {}", inner,
          a.extents(inner), b.extents(inner));

  const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
    Shape shape = term.extents(batch);
    shape.append({term.extents(down).product(), term.extents(across).product()});
    const Var arranged = term.arranged(batch + down + across);
    return down.size() == 1 && across.size() == 1 ? arranged : reshape(arranged, shape);
  };
  const Var product = matmul(matrices(a, rows, inner), matrices(b, inner, columns));
  // Without reshapes, passes can see what the product is part of.
  if (rows.size() == 1 && columns.size() == 1) return {product, batch + rows + columns};
  Shape shape = product.shape().slice(0, batch.size());
  shape.append(a.extents(rows));
  shape.append(b.extents(columns));
  return {reshape(product, shape), batch + rows + columns};
}

/// `all` is the labels of all operands together.
Labels result_labels(const std::string& equation, Labels all) {
  std::sort(all.begin(), all.end());
  const Labels ellipsis = filtered(Labels(kEllipsisLabels), [&](char c) { return has(all, c); });
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos) {
    return ellipsis +
           filtered(all, [&](char c) { return !has(ellipsis, c) && all.find(c) == all.rfind(c); });
  }
  Labels result = parse_labels(equation.substr(arrow + 2), ellipsis.size());
  for (const char c : result) {
    require(has(all, c) && result.find(c) == result.rfind(c),
            "the result's axis '{}' is new or repeated", c);
  }
  return result;
}

}  // namespace

std::vector<Var> Einsum::expand(const ExpandContext& context) const {
  constexpr size_t kMaxLength = 1024;
  const std::string text = filtered(equation, [](char c) { return c != ' '; });
  require(text.size() <= kMaxLength, "the equation is longer than {} characters", kMaxLength);
  std::string rest = text.substr(0, text.find("->")) + ',';
  require(std::count(rest.begin(), rest.end(), ',') == context.input_count(),
          "'{}' does not have {} operands", equation, context.input_count());

  std::vector<Term> terms;
  Labels all;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Var x = context.input(i);
    const std::string written = rest.substr(0, rest.find(','));
    rest.erase(0, written.size() + 1);
    const Labels labels = parse_labels(written, x.rank() - std::ssize(parse_labels(written, 0)));
    require(std::ssize(labels) == x.rank(), "'{}' does not suit the input {}", written, x.shape());
    terms.push_back(without_repeats({x, labels}));
    all += labels;
  }
  const Labels result = result_labels(text, all);

  Term product = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    product = contract(product, terms[i], needed);
  }
  return {summed(product, result).arranged(result)};
}

}  // namespace wrenlite::ops
