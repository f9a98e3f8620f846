#pragma once

#include "dnn/cuda/threads/elements.h"
#include "dnn/cuda/threads/functions.h"
#include "dnn/cuda/threads/walk.h"

/// One thread per element of the result, which is the first operand of each walk.
namespace wrenlite::dnn::cuda {

struct Move {
  Walk walk;
  int size;
  void* y;
  const void* x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    move_element(size, y, at[0], x, at[1]);
  }
};

struct Convert {
  Walk walk;
  Target y;
  Source x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    if (is_float(x.dtype)) {
      y.store(at[0], x.load<double>(at[1]));
    } else if (x.dtype == DType::u64) {
      y.store(at[0], x.at<uint64_t>(at[1]));
    } else {
      y.store(at[0], x.load<int64_t>(at[1]));
    }
  }
};

struct Select {
  Walk walk;
  int size;
  void* y;
  const uint8_t* condition;
  const void* a;
  const void* b;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    const bool holds = condition[at[1]] != 0;
    move_element(size, y, at[0], holds ? a : b, holds ? at[2] : at[3]);
  }
};

/// Whether Unary and Binary, which compute in float32 or int64, lose nothing of this type.
constexpr bool has_arithmetic(DType dtype) { return dtype != DType::f64 && dtype != DType::u64; }

struct Unary {
  Walk walk;
  Activation activation;
  Target y;
  Source x;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    if (is_float(x.dtype)) return y.store(at[0], apply(activation, x.load<float>(at[1])));
    const auto value = x.load<int64_t>(at[1]);
    y.store(at[0], x.dtype == DType::boolean
                       ? formula::unary_integer(activation.function, value != 0)
                       : formula::unary_integer(activation.function, value));
  }
};

struct Binary {
  Walk walk;
  BinaryFunction function;
  Target y;
  Source a;
  Source b;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    if (is_float(a.dtype)) {
      finish(at[0], a.load<float>(at[1]), b.load<float>(at[2]));
    } else {
      finish(at[0], a.load<int64_t>(at[1]), b.load<int64_t>(at[2]));
    }
  }

  template <class T>
  WRENLITE_HOST_DEVICE void finish(int32_t place, T left, T right) const {
    if (is_comparison(function)) {
      y.at<bool>(place) = formula::compare(function, left, right);
    } else if constexpr (std::is_integral_v<T>) {
      y.store(place, formula::binary_integer(function, left, right));
    } else {
      y.store(place, apply(function, left, right));
    }
  }
};

/// See ElementwiseChainProblem.
struct Chain {
  static constexpr int kMaxSteps = 32;

  struct Step {
    enum class Other : uint8_t { input0, input1, input2, scalar, none };

    Activation activation;
    float scalar;
    BinaryFunction function;
    Other other;
    bool other_comes_first;
  };

  Walk walk;
  int step_count;
  std::array<Step, kMaxSteps> steps;
  float* y;
  /// Null where the chain has fewer.
  std::array<const float*, 3> inputs;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    // Three variables stay in registers, where an array that steps index would not.
    const float first = inputs[0][at[1]];
    const float second = inputs[1] != nullptr ? inputs[1][at[2]] : 0;
    const float third = inputs[2] != nullptr ? inputs[2][at[3]] : 0;
    float value = first;
    for (int i = 0; i < step_count; ++i) {
      const Step& step = steps[i];
      if (step.other == Step::Other::none) {
        value = apply(step.activation, value);
        continue;
      }
      const float other = step.other == Step::Other::input0   ? first
                          : step.other == Step::Other::input1 ? second
                          : step.other == Step::Other::input2 ? third
                                                              : step.scalar;
      value = apply(step.function, step.other_comes_first ? other : value,
                    step.other_comes_first ? value : other);
    }
    y[at[0]] = value;
  }
};

/// The part of an epilogue that a library has left undone. The walk is over y, the sums, the bias
/// and the residual.
struct Finish {
  Walk walk;
  Epilogue epilogue;
  float* y;
  const float* sums;

  WRENLITE_HOST_DEVICE void operator()(uint32_t thread) const {
    const Walk::Offsets at = walk.at(thread);
    y[at[0]] = epilogue(sums[at[1]], at[2], at[3]);
  }
};

}  // namespace wrenlite::dnn::cuda
