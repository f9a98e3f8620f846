// Many queries take two products of cuBLASLt, with a kernel between them for the masks and the
// softmax. A few, as in decoding, take one kernel that reads the KV cache in place.

#include "dnn/core/attention.h"
#include <algorithm>

#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

using enum AttentionHeads::Operand;

constexpr int64_t kFewQueries = 8;
constexpr int64_t kKeysPerBlock = 512;

/// A problem's rows, each with its matrix or its row of an operand.
class Rows {
 public:
  explicit Rows(const AttentionProblem& p) : batch_(batch_layout(p.y).shape) {
    Shape shape = batch_;
    shape.push_back(p.queries());
    dense_ = Layout::dense({DType::f32, shape});
  }

  const Layout& dense() const { return dense_; }
  AxisSplit split(int64_t keys) const { return {dense_.shape.product(), keys, 1}; }

  Layout in(const std::optional<Layout>& operand, int64_t stride = 0) const {
    Strides strides =
        operand ? batch_layout(*operand).broadcast_strides(batch_) : Dims::filled(batch_.rank(), 0);
    strides.push_back(stride);
    return {dense_, strides};
  }

  Layout rows_in(const std::optional<Layout>& operand) const {
    return in(operand, operand ? row_stride(*operand) : 0);
  }

 private:
  Shape batch_;
  Layout dense_;
};

Masking masking_of(const AttentionProblem& p, const Rows& rows) {
  return {p.rules,
          p.keys(),
          {rows.dense(), rows.rows_in(p.mask), rows.rows_in(p.flags)},
          {rows.dense(), rows.in({}, 1), rows.in(p.key_counts), rows.in(p.first_positions)}};
}

void attach(Masking& masking, const Frame& frame) {
  masking.mask = frame.in<float>(kMask);
  masking.flags = frame.in<uint8_t>(kFlags);
  masking.key_counts = frame.in<int64_t>(kKeyCounts);
  masking.first_positions = frame.in<int64_t>(kFirstPositions);
}

Kernel by_products(const CudaKernels& kernels, const AttentionProblem& p) {
  const Layout scores = Layout::dense(p.mask);
  const Kernel compare = kernels.matmul({p.q, p.k, scores, scores}, 1);
  const Kernel mix = kernels.matmul({scores, p.v, p.y, p.y}, 1);
  const Rows rows(p);
  Scratch scratch;
  const Scratch::Region shares = scratch.add(scores.bytes());
  const Scratch::Region for_products =
      scratch.add(std::max(compare.scratch_bytes, mix.scratch_bytes));

  const auto run = [=, &gpu = kernels.gpu(), masking = masking_of(p, rows),
                    split = rows.split(p.keys())](const Frame& frame) {
    const auto multiply = [&](const Kernel& product, const void* a, const void* b, void* y) {
      const std::array<const void*, 4> inputs = {a, b};
      product.run({inputs.data(), &y, for_products.in<std::byte>(frame)});
    };
    MaskedSoftmax work{masking, shares.in(frame)};
    attach(work.masking, frame);
    multiply(compare, frame.inputs[kQ], frame.inputs[kK], work.products);
    gpu.launch(split.outer, team_for(split), work);
    multiply(mix, work.products, frame.inputs[kV], frame.outputs[0]);
  };
  return {DeviceWork{run}, "cublasLt attention", scratch.bytes()};
}

Kernel by_teams(Gpu& gpu, const AttentionProblem& p) {
  const Rows rows(p);
  const AxisSplit split = rows.split(p.keys());
  const Attend attend{.masking = masking_of(p, rows),
                      .rows = {rows.dense(), rows.rows_in(p.q), rows.rows_in(p.y)},
                      .heads = {rows.dense(), rows.in(p.k), rows.in(p.v)},
                      .depth = uint32_t(p.q.shape.back()),
                      .width = uint32_t(p.y.shape.back()),
                      .k_strides = {int32_t(row_stride(p.k)), int32_t(p.k.strides.back())},
                      .v_strides = {int32_t(p.v.strides.back()), int32_t(row_stride(p.v))},
                      .block = uint32_t(std::min(p.keys(), kKeysPerBlock))};
  Scratch scratch;
  const Scratch::Region shares = scratch.add(split.outer * attend.block * int64_t{sizeof(float)});
  const auto run = [=, &gpu](const Frame& frame) {
    Attend work = attend;
    attach(work.masking, frame);
    work.all_shares = shares.in(frame);
    work.y = frame.out<float>(0);
    work.q = frame.in<float>(kQ);
    work.k = frame.in<float>(kK);
    work.v = frame.in<float>(kV);
    gpu.launch(split.outer, team_for(split), work);
  };
  return {DeviceWork{run}, "cuda attention", scratch.bytes()};
}

/// The threads for `count` steps of the cache, if there are any.
std::optional<WriteCache> cache_writer(Gpu& gpu, const CacheWriteProblem& p, int64_t first,
                                       int64_t count, bool starts_at_update) {
  if (count == 0) return {};
  TensorType type = p.y;
  type.shape[2] = count;
  const auto at_step_0 = [&](const Layout& x) {
    return Layout{type, {x.strides[0], x.strides[1], 0, 1}};
  };
  const Layout threads = Layout::dense(type);
  return WriteCache{.elements = {threads, at_step_0(p.y), at_step_0(p.cache), at_step_0(p.update)},
                    .places = {threads, Layout{type, {1, 0, 0, 0}}, Layout{type, {0, 0, 1, 0}}},
                    .pitches = {int32_t(p.y.strides[2]), int32_t(p.cache.strides[2]),
                                int32_t(p.update.strides[2])},
                    .cache_steps = int32_t(p.cache.shape[2]),
                    .update_steps = int32_t(p.update.shape[2]),
                    .steps = int32_t(p.y.shape[2]),
                    .first_step = int32_t(first),
                    .starts_at_update = starts_at_update,
                    .size = int(element_bytes(type.dtype)),
                    .bad_index = gpu.bad_index()};
}

}  // namespace

Kernel CudaKernels::attention(const AttentionProblem& p, int) const {
  // With key counts, most of a cache may be spare capacity, which the products would read too.
  const bool suits_products =
      p.queries() > kFewQueries && !p.key_counts && can_address(Layout::dense(p.mask));
  return suits_products ? by_products(*this, p) : by_teams(gpu_, p);
}

Kernel CudaKernels::rotary(const RotaryProblem& p) const {
  const TensorType rows{DType::f32, p.y.shape.slice(0, 3)};
  const Rotate rotate{
      .rows = {Layout{rows, p.y.strides.slice(0, 3)}, Layout{rows, p.x.strides.slice(0, 3)},
               Layout{rows, {p.position_strides[0], 0, p.position_strides[1]}}},
      .threads_per_row = Divisor(p.y.shape[3] - p.pairs),
      .pairs = uint32_t(p.pairs),
      .angles = int32_t(p.angles),
      .interleaved = p.interleaved,
      .bad_index = gpu_.bad_index()};
  const auto run = [&gpu = gpu_, rotate](const Frame& frame) {
    Rotate work = rotate;
    work.y = frame.out<float>(0);
    work.x = frame.in<float>(0);
    work.cosines = frame.in<float>(1);
    work.sines = frame.in<float>(2);
    work.positions = frame.in<int64_t>(3);
    gpu.launch(work.rows.count() * work.threads_per_row.value(), work);
  };
  return {DeviceWork{run}, "cuda rotary"};
}

Kernel CudaKernels::cache_write(const CacheWriteProblem& p) const {
  const int64_t old_steps = p.cache.shape[2];
  const auto run = [&gpu = gpu_, whole = cache_writer(gpu_, p, 0, p.y.shape[2], false),
                    added = cache_writer(gpu_, p, old_steps, p.y.shape[2] - old_steps, false),
                    updated =
                        cache_writer(gpu_, p, 0, p.update.shape[2], true)](const Frame& frame) {
    const auto launch = [&](std::optional<WriteCache> work) {
      if (!work) return;
      work->y = frame.outputs[0];
      work->cache = frame.inputs[0];
      work->update = frame.inputs[1];
      work->first_positions = frame.in<int64_t>(2);
      gpu.launch(work->elements.count(), *work);
    };
    if (frame.outputs[0] != frame.inputs[0]) return launch(whole);
    launch(added);
    launch(updated);
  };
  return {DeviceWork{run}, "cuda cache write"};
}

}  // namespace wrenlite::dnn::cuda
