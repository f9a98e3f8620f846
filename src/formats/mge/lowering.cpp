#include "formats/mge/lowering.h"

namespace wrenlite::formats::mge {

const Variable& Lowering::variable(size_t index) const {
  require(has_input(index), "input {} is missing", index);
  return inputs_[index];
}

Var Lowering::input(size_t index) const {
  require(!type(index).quantization, "input {} cannot be quantised", index);
  return raw(index);
}

std::vector<Var> Lowering::inputs(size_t first) const {
  std::vector<Var> all;
  for (size_t i = first; i < input_count(); ++i) all.push_back(input(i));
  return all;
}

ElementType Lowering::output_type(const ElementType& fallback) const {
  return stored_.output_type != nullptr ? element_type(stored_.output_type) : fallback;
}

Var Lowering::add(const Operator& op, const std::vector<Var>& inputs) const {
  return builder_.add(op, inputs);
}

const void* Lowering::param_with_tag(fb::Param tag) const {
  require(stored_.param_tag == tag && stored_.param != nullptr,
          "its parameters are missing or of the wrong kind");
  return stored_.param;
}

}  // namespace wrenlite::formats::mge
