#pragma once

#include "dnn/cpu/isa.h"
#include "ops/expr.h"
#include "runtime/session.h"
#include "test/support/device.h"

/// Shorthands for tests that build a graph and run it.
namespace wrenlite::test {

using Floats = std::vector<float>;
using Ints = std::vector<int64_t>;

inline Session session_of(Graph graph) {
  return {std::make_shared<const Graph>(std::move(graph)),
          {.kernels = &dnn::cpu_kernels(), .device = device_under_test()}};
}

inline Session session_of(Builder& builder) { return session_of(builder.finish()); }

inline void add_outputs(Builder& builder, const std::vector<Var>& values) {
  for (const Var value : values) builder.output("", value);
}

inline Floats floats(const Tensor& tensor) {
  const std::span<float> elements = tensor.elements<float>();
  return {elements.begin(), elements.end()};
}

}  // namespace wrenlite::test
