// Linear models and support vector machines, as matrix products.

#include "dnn/core/arithmetic.h"
#include "dnn/core/selection.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/ml_scores.h"
#include "ops/classical/one_vs_one.h"
#include "ops/layers/matmul.h"

namespace wrenlite::formats::onnx {
namespace {

Var float_rows(NodeReader& n) { return as_rows(cast(n.input(0), DType::f32)); }

/// A list of floats as a constant of this many rows.
Var matrix_attribute(NodeReader& n, std::string_view name, int64_t rows) {
  const std::vector<float> values = n.reals(name);
  const int64_t size = std::ssize(values);
  require(rows > 0 && size > 0 && size % rows == 0, "the {} values of '{}' do not make {} rows",
          size, name, rows);
  return n.builder().constant(Tensor::of({rows, size / rows}, values));
}

/// The dot product of each row of x with each row of the weights, plus an optional bias.
Var dot_rows(Var x, Var weights, Var bias = {}) {
  return x.builder().add(ops::MatMul{.transpose_b = true}, {x, weights, bias});
}

Var linear_scores(NodeReader& n, int64_t columns) {
  const std::vector<float> intercepts = n.reals("intercepts");
  return dot_rows(float_rows(n), matrix_attribute(n, "coefficients", columns),
                  intercepts.empty() ? Var() : vector_of(n, intercepts));
}

void linear_classifier(NodeReader& n) {
  n.disregard("multi_class");  // It says how the model was trained.
  const Classes classes(n, "classlabels_ints");
  const PostTransform transform = read_post_transform(n);
  const bool has_one_score = classes.count() == 2 && n.reals("intercepts").size() == 1;
  const Var scores = linear_scores(n, has_one_score ? 1 : classes.count());
  n.gives(has_one_score ? classes.by_threshold(scores, 0) : classes.of_highest(scores));
  n.gives(has_one_score ? scores_of_two_classes(scores, true, transform)
                        : transform_scores(scores, classes.count(), transform));
}

void linear_regressor(NodeReader& n) {
  const int64_t targets = n.integer("targets", 1);
  n.gives(transform_scores(linear_scores(n, targets), targets, read_post_transform(n)));
}

/// exp(-gamma * |x - v|^2), as one product: 2 x.v - |x|^2 - |v|^2. Those terms cancel, so the
/// origin moves to the vectors' mean, and if they are still large the product is taken in float64.
Var radial_basis(Var x, const Tensor& vectors, double gamma) {
  // float32 then has an error of some 1e-5 in the exponent.
  constexpr double kLargestFloatTerm = 64;
  const int64_t count = vectors.shape()[0];
  const int64_t size = vectors.shape()[1];
  const std::span<const float> given = vectors.elements<float>();
  std::vector<float> mean(size);
  for (int64_t i = 0; i < count * size; ++i) mean[i % size] += given[i] / static_cast<float>(count);

  std::vector<double> weights(count * (size + 1), -gamma);
  std::vector<double> bias(count);
  DType dtype = DType::f32;
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t i = 0; i < size; ++i) {
      const double centred = double{given[row * size + i]} - mean[i];
      weights[row * (size + 1) + i] = 2 * gamma * centred;
      bias[row] -= gamma * centred * centred;
    }
    if (bias[row] < -kLargestFloatTerm) dtype = DType::f64;
  }
  const auto constant = [&](const Tensor& tensor) {
    return cast(x.builder().constant(tensor), dtype);
  };
  const Var centred = cast(x, dtype) - constant(Tensor::of({size}, mean));
  const Var exponents = dot_rows(concat({centred, squared_norms(centred)}, 1),
                                 constant(Tensor::of({count, size + 1}, weights))) +
                        constant(Tensor::of({count}, bias));
  return unary(UnaryFunction::exp, cast(exponents, DType::f32));
}

/// The kernel function of each row with each of the support vectors, or the rows if there are none.
Var svm_kernel(NodeReader& n, int64_t count) {
  enum class Type { linear, polynomial, rbf, sigmoid };
  const Type type = n.choice("kernel_type", Type::linear, {"LINEAR", "POLY", "RBF", "SIGMOID"});
  const std::vector<float> parameters = n.reals("kernel_params");
  const Var x = float_rows(n);
  if (count == 0) {
    n.disregard("support_vectors");
    return x;
  }
  const Var vectors = matrix_attribute(n, "support_vectors", count);
  if (type == Type::linear) return dot_rows(x, vectors);
  require(parameters.size() == 3, "kernel_params must have gamma, coef0 and the degree");
  if (type == Type::rbf) return radial_basis(x, vectors.constant(), parameters[0]);
  const Var y =
      dot_rows(x, vectors * parameters[0], broadcast_to(scalar(n, parameters[1]), {count}));
  return type == Type::sigmoid ? unary(UnaryFunction::tanh, y)
                               : binary(BinaryFunction::pow, y, scalar(n, parameters[2]));
}

/// The sums of a machine with one row of coefficients for each result.
Var svm_sums(NodeReader& n, int64_t vectors, int64_t results) {
  const std::vector<float> rho = n.reals("rho");
  require(!rho.empty(), "attribute 'rho' is missing");
  return dot_rows(svm_kernel(n, vectors), matrix_attribute(n, "coefficients", results)) + rho[0];
}

void svm_regressor(NodeReader& n) {
  const Var y = svm_sums(n, n.integer("n_supports", 0), 1);
  const PostTransform transform = read_post_transform(n);
  if (!n.flag("one_class")) return n.gives(transform_scores(y, 1, transform));
  n.gives(
      where(binary(BinaryFunction::less, scalar(n, 0.0F), y), scalar(n, 1.0F), scalar(n, -1.0F)));
}

void svm_classifier(NodeReader& n) {
  const Classes classes(n, "classlabels_ints");
  const int64_t count = classes.count();
  const PostTransform transform = read_post_transform(n);
  const std::vector<int64_t> sizes = n.integers("vectors_per_class");
  const std::vector<float> slopes = n.reals("prob_a");
  const std::vector<float> intercepts = n.reals("prob_b");
  int64_t total = 0;
  for (const int64_t size : sizes) {
    require(size >= 0, "a class cannot have {} support vectors", size);
    total = checked_add(total, size);
  }
  if (total == 0) {
    require_supported(slopes.empty(), "probabilities without support vectors are not supported");
    const Var scores = svm_sums(n, 0, count);
    n.gives(classes.of_highest(scores));
    return n.gives(transform_scores(scores, count, transform));
  }

  const Var kernel = svm_kernel(n, total);
  const Var coefficients = matrix_attribute(n, "coefficients", count - 1);
  require(std::ssize(sizes) == count && coefficients.constant().shape()[1] == total,
          "the coefficients and vectors_per_class do not suit {} classes", count);
  // A class's vectors have a coefficient against each other class.
  std::vector<Var> terms;
  for (int64_t first = 0; const int64_t size : sizes) {
    terms.push_back(dot_rows(slice(kernel, 1, first, first + size),
                             slice(coefficients, 1, first, first + size)));
    first += size;
  }
  std::vector<Var> inputs = {reshape_keeping(concat(terms, 1), {0, count, count - 1}),
                             vector_of(n, n.reals("rho"))};
  if (!slopes.empty())
    inputs.insert(inputs.end(), {vector_of(n, slopes), vector_of(n, intercepts)});
  const std::vector<Var> results = n.builder().add(ops::OneVsOne{}, inputs, 2);
  n.gives(classes.at(results[0]));
  n.gives(count == 2 && slopes.empty()
              ? scores_of_two_classes(results[1], transform != PostTransform::none, transform)
              : transform_scores(results[1], count, transform));
}

constexpr Rule kMlLinearRules[] = {
    {"LinearClassifier", linear_classifier},
    {"LinearRegressor", linear_regressor},
    {"SVMClassifier", svm_classifier},
    {"SVMRegressor", svm_regressor},
};

}  // namespace

Rules ml_linear_rules() { return selected_rules<"onnx", kMlLinearRules>(); }

}  // namespace wrenlite::formats::onnx
