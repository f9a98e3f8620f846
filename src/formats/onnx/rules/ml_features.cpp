// What a pipeline does to its features before a model, and to its labels after.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "dnn/core/selection.h"
#include "formats/onnx/forest_builder.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/ml_scores.h"
#include "ops/elementwise/elementwise.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"

namespace wrenlite::formats::onnx {
namespace {

void array_feature_extractor(NodeReader& n) {
  n.gives(gather(as_rows(n.input(0)), reshape(n.input(1), {-1}), -1));
}

void binarizer(NodeReader& n) {
  const Var x = to_float(n.input(0));
  n.gives(cast_like(binary(BinaryFunction::less, scalar_like(x, n.real("threshold", 0)), x),
                    n.input(0)));
}

void feature_vectorizer(NodeReader& n) {
  const std::vector<int64_t> widths = n.integers("inputdimensions");
  require(widths.size() == n.input_count(), "{} inputs cannot have {} inputdimensions",
          n.input_count(), widths.size());
  std::vector<Var> parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    const Var x = n.builder().add(ops::Flatten{}, {as_rows(cast(n.input(i), DType::f32))});
    // Each input is cut, or filled with zeros, to its width.
    const Var missing = ints(n.builder(), {widths[i]}) - slice(shape_of(x), 0, 1, 2);
    parts.push_back(
        n.builder().add(ops::Pad{}, {x, concat({ints(n.builder(), {0, 0, 0}), missing}, 0)}));
  }
  n.gives(concat(parts, 1));
}

void imputer(NodeReader& n) {
  const Var x = n.input(0);
  const std::vector<float> floats = n.reals("imputed_value_floats");
  const std::vector<int64_t> integers = n.integers("imputed_value_int64s");
  require(floats.empty() != integers.empty(), "it needs one list of imputed values");
  const float real = n.real("replaced_value_float", 0);
  const int64_t integer = n.integer("replaced_value_int64", 0);
  const Var replaced = cast_like(floats.empty() ? scalar(n, integer) : scalar(n, real), x);
  const Var is_missing = !floats.empty() && std::isnan(real)
                             ? binary(BinaryFunction::not_equal, x, x)
                             : binary(BinaryFunction::equal, x, replaced);
  n.gives(where(is_missing,
                cast_like(floats.empty() ? vector_of(n, integers) : vector_of(n, floats), x), x));
}

void normalizer(NodeReader& n) {
  enum class Norm { max, l1, l2 };
  const Norm kind = n.choice("norm", Norm::max, {"MAX", "L1", "L2"});
  const Var x = cast(n.input(0), DType::f32);
  const Var norm = kind == Norm::max  ? reduce(Reduction::max, x, {-1})
                   : kind == Norm::l1 ? reduce(Reduction::sum, unary(UnaryFunction::abs, x), {-1})
                                      : unary(UnaryFunction::sqrt, squared_norms(x));
  n.gives(x / where(binary(BinaryFunction::equal, norm, scalar(n, 0.0F)), scalar(n, 1.0F), norm));
}

void scaler(NodeReader& n) {
  Var y = to_float(n.input(0));
  const std::vector<float> offsets = n.reals("offset");
  const std::vector<float> scales = n.reals("scale");
  if (!offsets.empty()) y = y - cast_like(vector_of(n, offsets), y);
  if (!scales.empty()) y = y * cast_like(vector_of(n, scales), y);
  n.gives(cast(y, DType::f32));
}

/// The position of each element of x among the keys, or their count. It is found by a search tree.
Var search_keys(const Tensor& keys, Var x) {
  const bool are_floats = is_float(keys.dtype());
  std::vector<dnn::TreeKey> all;
  if (are_floats) {
    for (const double key : keys.to_doubles())
      all.push_back(std::isnan(key) ? dnn::kLowestKey : dnn::tree_key(key));
  } else {
    for (const int64_t key : keys.to_ints()) all.push_back(dnn::tree_key(key));
  }
  ForestBuilder forest;
  const auto leaf = [&](int64_t position) {
    const dnn::LeafWeight weight{static_cast<double>(position)};
    return forest.leaf({&weight, 1});
  };
  const ForestBuilder::Subtree root = forest.search({}, all, leaf, leaf(keys.size()));
  // In float32, the positions past 2^24 would be rounded.
  const Var column = reshape(are_floats ? cast(x, DType::f64) : x, {-1, 1});
  const Var found = forest.finish({.compares_integers = !are_floats}, {&root, 1}, column);
  return reshape_to(cast(found, DType::i64), shape_of(x));
}

/// For each element of x, the row of `table` at its position among the constant keys, or the row
/// after those if it is not there.
Var look_up(NodeReader& n, const Operand& keys, const Operand& x, Var table) {
  require(keys.holds_texts() == x.holds_texts(), "its input and its keys differ in type");
  const Tensor given = keys.tensor.constant();
  // Integers that lie close together, as the positions of strings do, index the table directly.
  if (!is_float(given.dtype()) && given.size() > 0) {
    const std::vector<int64_t> all = given.to_ints();
    const auto [low, high] = std::ranges::minmax(all);
    if (low > INT32_MIN && high < INT32_MAX && high - low < 4 * given.size() + 256) {
      std::vector<int64_t> positions(static_cast<size_t>(high - low + 3), given.size());
      for (int64_t i = given.size() - 1; i >= 0; --i) positions[all[i] - low + 1] = i;
      const Var below = scalar(n, low - 1);
      const Var clipped =
          n.builder().add(ops::Clip{}, {cast(x.tensor, DType::i64), below, scalar(n, high + 1)});
      return gather(gather(table, vector_of(n, positions), 0), clipped - below, 0);
    }
  }
  return gather(table, search_keys(given, x.tensor), 0);
}

/// A constant from whichever of an encoder's lists starts with `prefix`.
Operand encoder_list(NodeReader& n, const std::string& prefix) {
  if (n.has(prefix + "_strings")) return n.scope().constant(n.texts(prefix + "_strings"));
  if (n.has(prefix + "_floats")) return vector_of(n, n.reals(prefix + "_floats"));
  if (n.has(prefix + "_int64s")) return vector_of(n, n.integers(prefix + "_int64s"));
  require(n.has(prefix + "_tensor"), "it has no list of {}", prefix);
  return n.constant(prefix + "_tensor");
}

void give_mapped(NodeReader& n, const Operand& keys, const Operand& values) {
  const Tensor given = values.tensor.constant();
  require(given.shape() == keys.tensor.constant().shape(), "its keys and values differ in number");
  const std::string_view text = n.text("default_string", "_Unused");
  const float real = n.real("default_float", -0.0F);
  const int64_t integer = n.integer("default_int64", -1);
  const Operand fallback = n.has("default_tensor")   ? n.constant("default_tensor")
                           : values.holds_texts()    ? n.scope().constant(proto::Names{text})
                           : is_float(given.dtype()) ? scalar(n, real)
                                                     : scalar(n, integer);
  require(fallback.holds_texts() == values.holds_texts(),
          "its default and its values differ in type");
  const Var table = concat({values.tensor, cast(reshape(fallback.tensor, {1}), given.dtype())}, 0);
  n.gives({look_up(n, keys, n.labelled_input(0), table), values.texts});
}

/// For the encoders that work in whichever direction suits their input.
void give_mapped_either_way(NodeReader& n, const proto::Names& texts,
                            const std::vector<int64_t>& integers) {
  const Operand as_texts = n.scope().constant(texts);
  const Operand as_integers = vector_of(n, integers);
  const bool reads_texts = n.labelled_input(0).holds_texts();
  give_mapped(n, reads_texts ? as_texts : as_integers, reads_texts ? as_integers : as_texts);
}

void category_mapper(NodeReader& n) {
  give_mapped_either_way(n, n.texts("cats_strings"), n.integers("cats_int64s"));
}

void label_encoder(NodeReader& n) {
  if (!n.has("classes_strings")) {
    const Operand keys = encoder_list(n, "keys");
    return give_mapped(n, keys, encoder_list(n, "values"));
  }
  const proto::Names classes = n.texts("classes_strings");
  std::vector<int64_t> positions(classes.size());
  std::iota(positions.begin(), positions.end(), 0);
  give_mapped_either_way(n, classes, positions);
}

void one_hot_encoder(NodeReader& n) {
  const proto::Names texts = n.texts("cats_strings");
  const std::vector<int64_t> integers = n.integers("cats_int64s");
  const Operand categories = texts.empty() ? vector_of(n, integers) : n.scope().constant(texts);
  const int64_t count = categories.tensor.constant().size();
  const Var known = count_to(scalar(n, count));
  const Var all = count_to(scalar(n, count + 1));
  const auto one_hot = [&](Var positions) {
    return cast(binary(BinaryFunction::equal, unsqueeze(positions, {-1}), known), DType::f32);
  };
  // Copying finished rows is fastest, but their table grows with the square of the categories.
  constexpr int64_t kMostTabulated = 128;
  const bool allows_unknown = n.flag("zeros", true);
  if (allows_unknown && count <= kMostTabulated)
    return n.gives(look_up(n, categories, n.labelled_input(0), one_hot(all)));
  Var positions = look_up(n, categories, n.labelled_input(0), all);
  if (!allows_unknown) {
    // The index of an unknown category is out of range, and the error then has this name.
    n.builder().name_nodes("the known categories of a OneHotEncoder");
    positions = gather(known, positions, 0);
  }
  n.gives(one_hot(positions));
}

void zip_map(NodeReader& n) {
  const proto::Names texts = n.texts("classlabels_strings");
  Labels keys{true, {texts.begin(), texts.end()}, n.integers("classlabels_int64s")};
  require(keys.texts.empty() != keys.numbers.empty(), "it needs one list of class labels");
  const int64_t count = std::ssize(keys.texts) + std::ssize(keys.numbers);
  Operand maps = reshape_keeping(as_rows(cast(n.input(0), DType::f32)), {0, count});
  maps.keys = n.scope().environment().texts->keep(std::move(keys));
  n.gives(maps);
}

constexpr Rule kMlFeatureRules[] = {
    {"ArrayFeatureExtractor", array_feature_extractor},
    {"Binarizer", binarizer},
    {"CategoryMapper", category_mapper},
    {"FeatureVectorizer", feature_vectorizer},
    {"Imputer", imputer},
    {"LabelEncoder", label_encoder},
    {"Normalizer", normalizer},
    {"OneHotEncoder", one_hot_encoder},
    {"Scaler", scaler},
    {"ZipMap", zip_map},
};

}  // namespace

Rules ml_feature_rules() { return selected_rules<"onnx", kMlFeatureRules>(); }

}  // namespace wrenlite::formats::onnx
