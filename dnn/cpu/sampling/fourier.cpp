// A mixed-radix Stockham FFT, for lengths whose prime factors are at most 7. Each pass reads one
// buffer and writes the other, so the result needs no reordering.

#include <algorithm>
#include <array>
#include <numbers>

#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"
#include "dnn/reference/fourier.h"

namespace wrenlite::dnn::cpu {
namespace {

/// A complex number in one register. std::complex would test every product for NaN.
using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;

Pair times_i(Pair a) { return Pair{a[1], a[0]} * Pair{-1, 1}; }
Pair times(Pair a, Pair b) { return a * b[0] + times_i(a) * b[1]; }

/// Transforms `a` in place. turns[k] is the k-th root of unity of that order.
template <int Radix>
[[gnu::always_inline]] inline void butterfly(Pair (&a)[Radix], const Pair (&turns)[Radix]) {
  if constexpr (Radix == 2) {
    const Pair sum = a[0] + a[1];
    a[1] = a[0] - a[1];
    a[0] = sum;
  } else if constexpr (Radix == 4) {
    const Pair even[] = {a[0] + a[2], a[0] - a[2]};
    const Pair odd[] = {a[1] + a[3], times_i(a[1] - a[3]) * turns[1][1]};
    a[0] = even[0] + odd[0];
    a[1] = even[1] + odd[1];
    a[2] = even[0] - odd[0];
    a[3] = even[1] - odd[1];
  } else {
    // Terms j and Radix - j have conjugate factors, and so have those results.
    constexpr int kHalf = Radix / 2;
    Pair sums[kHalf];
    Pair differences[kHalf];
    const Pair first = a[0];
#pragma GCC unroll 3
    for (int j = 0; j < kHalf; ++j) {
      sums[j] = a[j + 1] + a[Radix - 1 - j];
      differences[j] = times_i(a[j + 1] - a[Radix - 1 - j]);
      a[0] += sums[j];
    }
#pragma GCC unroll 3
    for (int k = 1; k <= kHalf; ++k) {
      Pair shared = first;
      Pair opposed = {};
#pragma GCC unroll 3
      for (int j = 0; j < kHalf; ++j) {
        shared += sums[j] * turns[(j + 1) * k % Radix][0];
        opposed += differences[j] * turns[(j + 1) * k % Radix][1];
      }
      a[k] = shared + opposed;
      a[Radix - k] = shared - opposed;
    }
  }
}

/// `done` is the product of the radices before this one.
template <int Radix>
void stockham_pass(int64_t length, int64_t done, const Pair* roots, const Pair* x, Pair* y) {
  const int64_t part = length / Radix;
  Pair turns[Radix];
  for (int j = 0; j < Radix; ++j) turns[j] = roots[j * part];
  for (int64_t first = 0; first < part; first += done) {
    for (int64_t k = 0; k < done; ++k) {
      Pair a[Radix];
#pragma GCC unroll 7
      for (int j = 0; j < Radix; ++j) a[j] = x[first + k + j * part];
      butterfly(a, turns);
#pragma GCC unroll 7
      for (int j = 0; j < Radix; ++j)
        y[Radix * first + k + j * done] = j == 0 ? a[j] : times(a[j], roots[j * first]);
    }
  }
}

struct FftPass {
  int64_t radix;
  decltype(&stockham_pass<2>) run;
};

/// Empty if the length has a larger factor.
std::vector<FftPass> passes_for(int64_t length) {
  std::vector<FftPass> passes;
  for (const FftPass pass :
       {FftPass{4, stockham_pass<4>}, FftPass{2, stockham_pass<2>}, FftPass{3, stockham_pass<3>},
        FftPass{5, stockham_pass<5>}, FftPass{7, stockham_pass<7>}}) {
    for (; length % pass.radix == 0; length /= pass.radix) passes.push_back(pass);
  }
  return length == 1 ? passes : std::vector<FftPass>();
}

Tensor roots_of_unity(int64_t length, bool inverse) {
  Tensor roots({DType::f64, {length, 2}});
  const double turn = (inverse ? 2 : -2) * std::numbers::pi;
  auto* values = static_cast<std::complex<double>*>(roots.data());
  for (int64_t k = 0; k < length; ++k) values[k] = std::polar(1.0, turn * k / length);
  return roots;
}

}  // namespace

Kernel TunedMathKernels::fourier(const FourierProblem& p, int threads) const {
  require_any_operator<"ComplexFft", "Dft">();
  const std::vector<FftPass> passes = passes_for(p.length);
  if (passes.empty()) return ReferenceMathKernels::fourier(p, threads);
  using Complex = std::complex<double>;
  ScratchPlan scratch;
  const int64_t tasks = std::clamp<int64_t>(p.rows * p.length / kElementsPerThread, 1,
                                            std::min<int64_t>(threads, p.rows));
  const auto spare = scratch.add<Complex>(p.length, static_cast<int>(tasks));
  const auto run = [=, roots = roots_of_unity(p.length, p.inverse)](const Frame& frame) {
    const auto* turns = static_cast<const Pair*>(roots.data());
    frame.pool->parallel_for(tasks, [&](int64_t task, int) {
      const IndexRange rows = part_of(p.rows, tasks, task);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const Complex* x = frame.in<Complex>(0) + row * p.length;
        Complex* y = frame.out<Complex>(0) + row * p.length;
        if (row % grain_for(p.length) == 0) checkpoint();
        const Complex* from = x;
        int64_t done = 1;
        for (size_t i = 0; i < passes.size(); done *= passes[i++].radix) {
          if (p.length > kWorkPerCheckpoint) checkpoint();
          Complex* to = (passes.size() - i) % 2 == 1 ? y : spare.in(frame, static_cast<int>(task));
          passes[i].run(p.length, done, turns, reinterpret_cast<const Pair*>(from),
                        reinterpret_cast<Pair*>(to));
          from = to;
        }
        set_first_and_middle_bins(std::span(x, p.length), y);
      }
    });
  };
  return {run, "stockham", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cpu
