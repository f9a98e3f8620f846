#include "lite/load_and_run/seeded_inputs.h"

#include <algorithm>
#include <random>
#include <set>

#include "dnn/cpu/isa.h"
#include "graph/specialize.h"
#include "lite/load_and_run/numbers.h"
#include "lite/load_and_run/port_entries.h"
#include "lite/load_and_run/text.h"
#include "runtime/session.h"

namespace wrenlite::tool {
namespace {

/// An extent for the sides of images, and one for other lengths, such as those of texts and sounds.
struct Lengths {
  int64_t side;
  int64_t other;
};

constexpr Lengths kUsualLengths[] = {{224, 128}, {256, 256}, {512, 512}, {64, 16000},
                                     {32, 32},   {8, 8},     {3, 3},     {1, 1}};

/// Floats lie in [0, 1), which suits pixels, roots and logarithms. Wide integers are 0 or 1, which
/// suits indices and masks; a scalar, likely a count, is 1.
Tensor seeded_tensor(const TensorType& type, std::mt19937& random) {
  Tensor tensor(type);
  visit_dtype(type.dtype, [&]<class T>() {
    for (T& element : tensor.elements<T>()) {
      const uint32_t bits = random();
      if constexpr (is_float(dtype_of<T>)) {
        element = T(static_cast<float>(bits >> 8) * 0x1p-24F);
      } else if constexpr (is_integer(dtype_of<T>) && sizeof(T) == 1) {
        element = static_cast<T>(bits >> 24);
      } else {
        element = static_cast<T>(type.shape.rank() == 0 ? 1 : bits >> 31);
      }
    }
  });
  return tensor;
}

std::string axis_name(const Port& input, size_t axis) {
  const std::vector<std::string>& names = input.declared.axis_names;
  return axis < names.size() ? names[axis] : "";
}

/// Some exporters call every open axis "?", which says nothing about which are equal.
bool is_meaningful(const std::string& name) { return name.find_first_not_of("?*-1") != name.npos; }

/// Settles the shapes of a graph's inputs.
class ShapeChooser {
 public:
  ShapeChooser(const std::vector<Port>& inputs, const NamedTensors& given,
               const SeedOptions& options)
      : extents_(options.dims) {
    const PortList list{"input", inputs};
    for_each_entry("shape", options.shapes, list, [&](const Entry& entry) {
      const Port& input = list.find(entry.name);
      require(!given.contains(input.name), "input '{}' is given already", input.name);
      shapes_[input.name] = parse_shape(entry.value);
    });
    for (const auto& [name, tensor] : given) shapes_[name] = tensor.shape();

    std::set<std::string> names;
    for (const Port& input : inputs) {
      for (size_t axis = 0; axis < input.declared.axis_names.size(); ++axis) {
        if (!axis_name(input, axis).empty()) names.insert(axis_name(input, axis));
        learn(input, axis);
      }
    }
    for (const auto& [name, extent] : options.dims) {
      require(names.contains(name), "--dim: no input has an axis named '{}' ({})", name,
              names.empty() ? "the model names none: use --shape"
                            : "axes: " + printable(joined({names.begin(), names.end()})));
    }
  }

  /// What a call of shape_of() had to make up.
  struct Guesses {
    std::map<std::string, int64_t> extents;
    bool has_length = false;
  };

  Shape shape_of(const Port& input, const Lengths& lengths, Guesses& guesses) const {
    if (shapes_.contains(input.name)) return shapes_.at(input.name);
    require(input.declared.shape.has_value(),
            "the model gives input '{}' no shape: use --shape or --input", input.name);
    Shape shape = *input.declared.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] >= 0) continue;
      const std::string name = axis_name(input, axis);
      if (extents_.contains(name)) {
        shape[axis] = extents_.at(name);
        continue;
      }
      const std::string key = is_meaningful(name) ? name : fmt::format("{}[{}]", input.name, axis);
      int64_t usual = 1;
      if (!batch_names_.contains(name) && !is_batch_axis(input, axis)) {
        usual = length_for(input, lengths);
        guesses.has_length = true;
      }
      shape[axis] = guesses.extents.try_emplace(key, usual).first->second;
    }
    return shape;
  }

 private:
  static int64_t length_for(const Port& input, const Lengths& lengths) {
    // With an empty cache, a decoder's mask is as long as its tokens.
    if (input.name.starts_with("past")) return 0;
    const DType dtype = input.declared.dtype.value_or(DType::f32);
    const bool has_pixels = is_float(dtype) || dtype == DType::u8;
    return has_pixels && input.declared.shape.value().rank() == 4 ? lengths.side : lengths.other;
  }

  /// The first axis, or the second in a recurrent state such as {layers, batch, hidden}.
  static bool is_batch_axis(const Port& input, int axis) {
    const Shape& shape = input.declared.shape.value();
    if (axis == 0) return shape.rank() > 1;
    return axis == 1 && shape.rank() == 3 && shape[0] > 1 && shape[2] > 0;
  }

  void learn(const Port& input, int axis) {
    const std::string name = axis_name(input, axis);
    if (!is_meaningful(name)) return;
    const auto known = shapes_.find(input.name);
    if (known != shapes_.end() && known->second.rank() == input.declared.axis_names.size()) {
      extents_.try_emplace(name, known->second[axis]);
    }
    if (name.starts_with("batch") || is_batch_axis(input, axis)) batch_names_.insert(name);
  }

  std::map<std::string, Shape> shapes_;
  std::map<std::string, int64_t> extents_;
  std::set<std::string> batch_names_;
};

}  // namespace

SeededInputs seed_missing_inputs(const std::vector<Port>& inputs, const NamedTensors& given,
                                 const SeedOptions& options,
                                 FunctionRef<bool(const NamedTensors&)> suits) {
  const ShapeChooser chooser(inputs, given, options);
  SeededInputs first;
  for (const Lengths& lengths : kUsualLengths) {
    SeededInputs result{given};
    ShapeChooser::Guesses guesses;
    std::mt19937 random(options.seed);
    for (const Port& input : inputs) {
      if (given.contains(input.name)) continue;
      const TensorType type{input.declared.dtype.value_or(DType::f32),
                            chooser.shape_of(input, lengths, guesses)};
      result.tensors[input.name] = as_taken_by(input, seeded_tensor(type, random));
    }
    for (const auto& [name, extent] : guesses.extents) {
      result.guesses.push_back(fmt::format("{}={}", printable(name), extent));
    }
    if (!guesses.has_length || suits(result.tensors)) return result;
    if (&lengths == kUsualLengths) first = std::move(result);
  }
  // Running on these will give the reason why nothing suits.
  return first;
}

bool accepts_inputs(const std::shared_ptr<const Graph>& graph, const NamedTensors& tensors) try {
  std::vector<Tensor> inputs;
  std::vector<TensorView> views;
  for (const Port& input : graph->inputs) {
    views.push_back(inputs.emplace_back(tensors.at(input.name)).view());
  }
  const dnn::Kernels& kernels = dnn::cpu_kernels();
  if (specialize(*graph, views, kernels).later) Session(graph, {.kernels = &kernels}).run(inputs);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace wrenlite::tool
