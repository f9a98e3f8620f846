#pragma once

#include <cstdint>

#include "dnn/core/memory_pool.h"
#include "dnn/core/tensor.h"

namespace wrenlite {

class Builder;

/// An index into Graph::values.
using ValueId = int32_t;
/// Stands for an optional input that is absent.
inline constexpr ValueId kNoValue = -1;

/// A value of the graph that a Builder is making. The default one is an absent input.
class Var {
 public:
  Var() = default;
  Var(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return id_ != kNoValue; }
  ValueId id() const { return id_; }
  Builder& builder() const;

  /// The elements if this is a constant, else a null tensor.
  Tensor constant() const;

  /// Types are known inside an operator's expand(), but not while a file is being imported.
  TensorType type() const;
  DType dtype() const { return type().dtype; }
  Shape shape() const { return type().shape; }
  int rank() const { return shape().rank(); }

 private:
  Builder* builder_ = nullptr;
  ValueId id_ = kNoValue;
};

}  // namespace wrenlite

/// Operators take and return std::vector<Var> each time that a plan is refitted.
template <>
struct std::allocator<wrenlite::Var> : wrenlite::PoolAllocator<wrenlite::Var> {
  using PoolAllocator::PoolAllocator;
};
