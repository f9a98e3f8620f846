#include "lite/load_and_run/profile/peak.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "dnn/core/buffer.h"
#include "dnn/cpu/isa.h"
#include "lite/load_and_run/stopwatch.h"

namespace wrenlite::tool {
namespace {

// More than any processor's multiply-add units times their latency, and fewer than its registers.
constexpr int kChains = 12;
constexpr int kSteps = 500'000;
// Past the first level of cache, and within the second.
constexpr size_t kCachedBytes = 192 << 10;
// Several times the last level that one core can use.
constexpr int64_t kUncachedBytes = 256 << 20;

/// Keeps the compiler from knowing a loop's inputs, and from dropping its results.
thread_local volatile float opaque = 1;

/// Independent chains of multiply-adds. It returns the operations done.
struct MultiplyAdds {
  template <class Vector>
  [[gnu::always_inline]] double run(Vector (&sums)[kChains]) const {
    const Vector factor = Vector{} + opaque * 0.5F;
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + factor;
    }
    return 2.0 * kSteps * sizeof sums / sizeof(float);
  }
};

/// Sums aligned floats again and again. It returns the bytes read.
struct Reads {
  const std::byte* data;
  size_t bytes;
  int passes;

  template <class Vector>
  [[gnu::always_inline]] double run(Vector (&sums)[kChains]) const {
    const size_t groups = bytes / sizeof sums;
    for (int pass = 0; pass < passes; ++pass) {
      const auto* next = reinterpret_cast<const Vector*>(data);
      for (size_t group = 0; group < groups; ++group) {
#pragma GCC unroll 12
        for (Vector& sum : sums) sum += *next++;
      }
    }
    return static_cast<double>(groups * passes * sizeof sums);
  }
};

template <class Vector, class Loop>
[[gnu::always_inline]] inline double run_in_registers(const Loop& loop) {
  Vector sums[kChains];
#pragma GCC unroll 12
  for (Vector& sum : sums) sum = Vector{} + opaque;
  const double done = loop.run(sums);
  Vector total{};
#pragma GCC unroll 12
  for (const Vector& sum : sums) total += sum;
  for (size_t lane = 0; lane < sizeof total / sizeof(float); ++lane) opaque = total[lane];
  opaque = 1;
  return done;
}

#if defined(__x86_64__)
template <class Loop>
[[gnu::target("avx2,fma")]] double run_256_bits(const Loop& loop) {
  return run_in_registers<float __attribute__((vector_size(32)))>(loop);
}

template <class Loop>
[[gnu::target("avx512f")]] double run_512_bits(const Loop& loop) {
  return run_in_registers<float __attribute__((vector_size(64)))>(loop);
}
#endif

template <class Loop>
double run_on([[maybe_unused]] std::string_view isa, const Loop& loop) {
#if defined(__x86_64__)
  if (isa.starts_with("avx512")) return run_512_bits(loop);
  if (isa.starts_with("avx2")) return run_256_bits(loop);
#endif
  return run_in_registers<float __attribute__((vector_size(16)))>(loop);
}

std::string_view widest_isa() { return dnn::runnable_cpu_kernels().back()->name(); }

/// `work` returns what its thread has done. Other programs only ever slow a round down.
double best_rate(dnn::ThreadPool& pool, int rounds,
                 FunctionRef<double(int round, int thread)> work) {
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    std::atomic<int64_t> done = 0;
    const Stopwatch watch;
    pool.on_each_thread([&](int thread) { done += static_cast<int64_t>(work(round, thread)); });
    best = std::max(best, static_cast<double>(done) / watch.seconds());
  }
  return best;
}

}  // namespace

double run_multiply_adds(std::string_view isa) { return run_on(isa, MultiplyAdds()); }

double measure_peak_rate(dnn::ThreadPool& pool) {
  return best_rate(pool, 20, [](int, int) { return run_multiply_adds(widest_isa()); });
}

Bandwidth measure_bandwidth(dnn::ThreadPool& pool) {
  // Each round reads the next piece of a thread's share: a short round is seldom disturbed.
  constexpr int kPieces = 8;
  constexpr size_t kPage = 4096;
  const size_t piece = kUncachedBytes / pool.threads() / kPieces / kPage * kPage;
  const Buffer memory(kUncachedBytes);
  std::memset(memory.data(), 0, kUncachedBytes);
  const auto rate = [&](size_t bytes, int passes) {
    return best_rate(pool, 2 * kPieces, [&](int round, int thread) {
      const std::byte* data = memory.data() + (round % kPieces * pool.threads() + thread) * piece;
      return run_on(widest_isa(), Reads{data, bytes, passes});
    });
  };
  const double from_memory = rate(piece, 1);
  return {.cache = rate(std::min(kCachedBytes, piece), 500), .memory = from_memory};
}

}  // namespace wrenlite::tool
