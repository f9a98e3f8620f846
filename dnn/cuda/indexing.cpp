#include "dnn/core/indexing.h"

#include <algorithm>

#include "dnn/cuda/along_axis.h"
#include "dnn/cuda/binding.h"

namespace wrenlite::dnn::cuda {
namespace {

/// `picks` is not empty.
Pick describe_picks(Gpu& gpu, const Picks& picks) {
  Pick pick{.walk = {Layout::dense(picks.type), Layout{picks.type, picks.x_strides},
                     Layout{picks.type, picks.tuple_strides}},
            .tuple_size = picks.indexed_extents.rank(),
            .size = int(element_bytes(picks.type.dtype)),
            .bad_index = gpu.bad_index()};
  std::copy(picks.indexed_extents.begin(), picks.indexed_extents.end(), pick.extents.begin());
  std::copy(picks.indexed_strides.begin(), picks.indexed_strides.end(), pick.strides.begin());
  return pick;
}

}  // namespace

Kernel CudaKernels::gather(const Picks& picks) const {
  const auto run = [&gpu = gpu_, pick = describe_picks(gpu_, picks)](const Frame& frame) {
    Pick work = pick;
    work.pass = Pick::Pass::gather;
    work.target = frame.outputs[0];
    work.source = frame.inputs[0];
    work.indices = frame.in<int64_t>(1);
    gpu.launch(work.walk.count(), work);
  };
  return {DeviceWork{run}, "cuda gather"};
}

Kernel CudaKernels::scatter(const ScatterProblem& p) const {
  // Updates that combine must do so in order, which is work for one thread.
  if (p.combine != Combine::replace || p.picks.type.shape.contains(0)) return {};
  const int64_t x_elements = p.x_elements;
  Scratch scratch;
  const Scratch::Region claims = scratch.add(x_elements * element_bytes(DType::u32));
  const auto run = [=, &gpu = gpu_, pick = describe_picks(gpu_, p.picks)](const Frame& frame) {
    if (frame.outputs[0] != frame.inputs[0]) {
      gpu.copy(frame.outputs[0], frame.inputs[0], x_elements * pick.size);
    }
    Pick work = pick;
    work.target = frame.outputs[0];
    work.source = frame.inputs[2];
    work.indices = frame.in<int64_t>(1);
    work.claims = claims.in<uint32_t>(frame);
    for (const auto pass : {Pick::Pass::clear_claims, Pick::Pass::claim, Pick::Pass::scatter}) {
      work.pass = pass;
      gpu.launch(work.walk.count(), work);
    }
  };
  return {DeviceWork{run}, "cuda scatter", scratch.bytes()};
}

Kernel CudaKernels::nonzero(const NonZeroProblem& p) const {
  const Shape& mask = p.mask;
  if (mask.contains(0)) return {};
  ListNonZero list{uint32_t(mask.product()), mask.rank()};
  for (int axis = 0; axis < mask.rank(); ++axis) list.extents[axis] = Divisor(mask[axis]);
  const Kernel count = running_counts(gpu_, list.elements);
  Scratch scratch;
  const Scratch::Region ranks = scratch.add(list.elements * element_bytes(DType::u32));
  const Scratch::Region for_count = scratch.add(count.scratch_bytes);
  const Scratch::Region total = scratch.add(element_bytes(DType::i64));
  const Scratch::Region coordinates =
      scratch.add(TensorType{DType::i64, {mask.rank(), list.elements}}.bytes());

  // The result's shape depends on the data, so it goes to the host, where the next stage is
  // planned.
  const auto run = [=, &gpu = gpu_, allocate = p.allocate,
                    found = std::make_shared<int64_t>()](const Frame& frame) {
    void* const sums = ranks.in(frame);
    count.run({frame.inputs, &sums, for_count.in<std::byte>(frame)});
    ListNonZero work = list;
    work.count = total.in<int64_t>(frame);
    work.coordinates = coordinates.in<int64_t>(frame);
    work.mask = frame.in<uint8_t>(0);
    work.ranks = ranks.in<uint32_t>(frame);
    gpu.launch(work.elements, work);
    gpu.copy(found.get(), work.count, sizeof *found);
    gpu.wait();
    const TensorType result{DType::i64, {work.rank, *found}};
    gpu.copy(allocate(frame.dynamic_out(0), result), work.coordinates, result.bytes());
    gpu.wait();
  };
  return {DeviceWork{.queue = run, .can_record = false}, "cuda nonzero", scratch.bytes()};
}

}  // namespace wrenlite::dnn::cuda
