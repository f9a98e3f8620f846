#pragma once

#include <optional>

#include "formats/mge/stored_graph.h"

namespace wrenlite::formats::mge {

/// real value = scale * (stored value - zero_point)
struct Quantization {
  float scale = 1;
  int zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

/// In MegEngine the scale of a quantised tensor is part of its type. The graph has only integers,
/// so the importer carries types from operator to operator.
struct ElementType {
  DType dtype = DType::f32;
  std::optional<Quantization> quantization;

  bool operator==(const ElementType&) const = default;
};

struct Variable {
  /// Absent for an output that only MegEngine's backward pass has a use for.
  Var var;
  ElementType type;
};

/// An Error for the types that Wrenlite does not have.
DType plain_type(fb::TypeCode code);
ElementType element_type(const fb::ElementType* stored);
/// The type of a sum of products, as in a convolution, unless the file asks for another.
ElementType product_type(const ElementType& a, const ElementType& b);

/// A copy of the tensor's value. For `compressed`, see ImportOptions.
Tensor read_value(const StoredTensor& tensor, const ImportOptions& options);

/// The numbers that a variable stands for: float32 if it is quantised, else the variable itself.
Var real_values(const Variable& x);
/// Casts real values to `type`, or quantises them.
Variable convert(Var real, const ElementType& type);

/// The input of an operator that enable_fuse_preprocess has given a result of `type`. Plain bytes
/// that it quantises are centred first, which is how it subtracts 128.
Variable centred_for(Variable x, const ElementType& type);

/// As real_values(), for operators whose result has the scale of their input. Leaving the scale out
/// keeps results that fall between two steps exactly half way.
Var unscaled_values(const Variable& x);
/// The way back, which rounds if `type` is an integer type.
Variable from_unscaled(Var values, const ElementType& type);

}  // namespace wrenlite::formats::mge
