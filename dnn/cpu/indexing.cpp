#include "dnn/core/indexing.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/cpu/kernels.h"
#include "dnn/reference/combine.h"

namespace wrenlite::dnn::cpu {
namespace {

/// The x of picks that Picks::slices() could have made.
std::optional<AxisSplit> sliced_tensor(const Picks& picks) {
  if (picks.tuple_strides != Strides{0, 1, 0} || picks.indexed_extents.rank() != 1) return {};
  const AxisSplit x{picks.type.shape[0], picks.indexed_extents[0], picks.type.shape[2]};
  const Picks slices = Picks::slices(picks.type.dtype, x, picks.type.shape[1]);
  if (picks.x_strides != slices.x_strides || picks.indexed_strides != slices.indexed_strides)
    return {};
  return x;
}

template <class T>
void gather_slices(const AxisSplit& split, int64_t count, const Frame& frame) {
  const int64_t* indices = frame.in<int64_t>(1);
  for (int64_t i = 0; i < count; ++i) checked_index(indices[i], split.length);
  constexpr int64_t kElementsPerTask = 1 << 15;
  const int64_t grain = ceil_div(kElementsPerTask, split.inner);
  frame.pool->parallel_ranges(split.outer * count, grain, [&](int64_t begin, int64_t end) {
    const T* x = frame.in<T>(0) + begin / count * split.length * split.inner;
    for (int64_t row = begin, i = begin % count; row < end; ++row) {
      const T* source = x + (indices[i] < 0 ? indices[i] + split.length : indices[i]) * split.inner;
      if (split.inner == 1) {
        frame.out<T>(0)[row] = *source;
      } else {
        std::memcpy(frame.out<T>(0) + row * split.inner, source, split.inner * sizeof(T));
      }
      if (++i == count) {
        i = 0;
        x += split.length * split.inner;
      }
    }
  });
}

/// Picks as contiguous runs of x. All indices are checked before any element moves. Constant ones,
/// which exporters write for every assignment to a slice, are resolved once, and their adjacent
/// runs are merged.
class Runs {
 public:
  explicit Runs(const Picks& picks)
      : length_(has_contiguous_rows(picks) ? picks.type.shape.back() : 1),
        starts_(loop_over_starts(picks)),
        count_(starts_.count(0)),
        extents_(picks.indexed_extents),
        strides_(picks.indexed_strides) {
    if (!picks.constant_indices || count_ == 0) return;
    std::vector<int64_t> offsets(std::exchange(count_, 0));
    locate(picks.constant_indices.elements<int64_t>().data(), offsets.data());
    for (const int64_t offset : offsets) {
      if (known_.empty() || known_.back().end != offset) known_.push_back({offset, offset});
      known_.back().end += length_;
    }
  }

  int64_t scratch_bytes() const { return count_ * element_bytes(DType::i64); }

  /// Calls visit(offset in x, length) for each run, in order.
  template <class Visit>
  void for_each(const Frame& frame, const Visit& visit) const {
    const std::span offsets(reinterpret_cast<int64_t*>(frame.scratch), count_);
    if (!offsets.empty()) locate(frame.in<int64_t>(1), offsets.data());
    for (const int64_t offset : offsets) visit(offset, length_);
    for (const IndexRange& run : known_) visit(run.begin, run.end - run.begin);
  }

 private:
  static bool has_contiguous_rows(const Picks& picks) {
    return picks.tuple_strides.back() == 0 && picks.x_strides.back() == 1;
  }

  static StridedLoop loop_over_starts(const Picks& picks) {
    TensorType starts = picks.type;
    if (has_contiguous_rows(picks)) starts.shape[starts.shape.rank() - 1] = 1;
    return {Layout::dense(starts), Layout{starts, picks.x_strides},
            Layout{starts, picks.tuple_strides}};
  }

  void locate(const int64_t* indices, int64_t* __restrict offsets) const {
    const StridedLoop::Axis line = starts_.axis(0);
    starts_.for_each_run([&](const StridedLoop::Offsets& at) {
      const auto resolve_line = [&](int tuple_size) {
        for (int64_t i = 0; i < line.extent; ++i) {
          const int64_t* tuple = indices + at[2] + i * line.strides[2];
          int64_t offset = at[1] + i * line.strides[1];
          for (int j = 0; j < tuple_size; ++j)
            offset += checked_index(tuple[j], extents_[j]) * strides_[j];
          offsets[at[0] + i] = offset;
        }
      };
      // A constant size removes the inner loop from the commonest case.
      extents_.rank() == 1 ? resolve_line(1) : resolve_line(extents_.rank());
    });
  }

  int64_t length_;
  /// Over the runs, x and the tuples.
  StridedLoop starts_;
  /// The runs that each call must locate.
  int64_t count_;
  Shape extents_;
  Strides strides_;
  std::vector<IndexRange> known_;
};

template <class T>
void copy_run(const T* source, int64_t length, T* target) {
  if (length == 1) {
    *target = *source;
  } else {
    std::copy_n(source, length, target);
  }
}

template <class T>
void read_runs(const Runs& runs, const Frame& frame) {
  const T* x = frame.in<T>(0);
  T* y = frame.out<T>(0);
  runs.for_each(frame, [&](int64_t offset, int64_t length) {
    copy_run(x + offset, length, y);
    y += length;
  });
}

template <class T>
void write_runs(const Runs& runs, Combine combine, int64_t size, const Frame& frame) {
  const T* update = frame.in<T>(2);
  T* y = frame.out<T>(0);
  if (y != frame.inputs[0]) std::copy_n(frame.in<T>(0), size, y);
  runs.for_each(frame, [&](int64_t offset, int64_t length) {
    if (combine == Combine::replace) {
      copy_run(update, length, y + offset);
    } else {
      for (int64_t i = 0; i < length; ++i)
        y[offset + i] = combined(combine, y[offset + i], update[i]);
    }
    update += length;
  });
}

}  // namespace

Kernel TunedKernels::gather(const Picks& picks) const {
  require_gather_user();
  if (const std::optional<AxisSplit> x = sliced_tensor(picks)) {
    const auto run =
        visit_element_size(picks.type.dtype, []<class T>() { return &gather_slices<T>; });
    return {[run, split = *x, count = picks.type.shape[1]](const Frame& frame) {
              run(split, count, frame);
            },
            "gather"};
  }
  require_element_gather_user();
  const auto run = visit_element_size(picks.type.dtype, []<class T>() { return &read_runs<T>; });
  const auto runs = std::make_shared<const Runs>(picks);
  return {[=](const Frame& frame) { run(*runs, frame); }, "gather", runs->scratch_bytes()};
}

Kernel TunedKernels::scatter(const ScatterProblem& p) const {
  require_scatter_user();
  const auto write =
      visit_scatter_type(p.picks.type.dtype, []<class T>() { return &write_runs<T>; });
  const auto runs = std::make_shared<const Runs>(p.picks);
  const auto run = [write, runs, combine = p.combine, size = p.x_elements](const Frame& frame) {
    write(*runs, combine, size, frame);
  };
  return {run, "scatter", runs->scratch_bytes()};
}

Kernel TunedKernels::nonzero(const NonZeroProblem& p) const { return ReferenceKernels::nonzero(p); }

const ImageKernels& TunedKernels::image() const { return ReferenceKernels::image(); }

const MathKernels& TunedKernels::math() const { return ReferenceKernels::math(); }

}  // namespace wrenlite::dnn::cpu
