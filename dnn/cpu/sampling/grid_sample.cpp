#include <algorithm>

#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/sampling/tables.h"
#include "dnn/cpu/work.h"

namespace wrenlite::dnn::cpu {

Kernel TunedImageKernels::sample(const SampleProblem& p) const {
  const auto* sampling = std::get_if<GridSampling>(&p.sampling);
  const int64_t image_size = p.x.slice(1, p.x.rank()).product();
  // A build that samples no grids has no loop for them.
  if (!kSamplesGrids || sampling == nullptr || p.chooses_images || image_size > INT32_MAX ||
      *std::max_element(p.x.begin() + 2, p.x.end()) > 1 << 24)
    return ReferenceImageKernels::sample(p);
  GridArgs common{.channels = p.x[1], .axes = p.x.rank() - 2, .sampling = *sampling};
  for (int axis = 0; axis < common.axes; ++axis)
    common.extents[axis] = static_cast<int32_t>(p.x[p.x.rank() - 1 - axis]);

  const auto run = [common, image_size, sets = p.sets, points = p.points,
                    &loops = *micro_.sampling](const Frame& frame) {
    const int64_t grain = grain_for(4 * common.channels);
    frame.pool->parallel_ranges(sets * points, grain, [&](int64_t begin, int64_t end) {
      for (GridArgs args = common; begin < end; begin += args.count) {
        args.image = frame.in<float>(0) + begin / points * image_size;
        args.points = frame.in<float>(1) + begin * args.axes;
        args.count = std::min(end - begin, points - begin % points);
        args.y = frame.out<float>(0) + begin * args.channels;
        loops.sample_grid(args);
      }
    });
  };
  return {run, "vector"};
}

}  // namespace wrenlite::dnn::cpu
