#include "dnn/core/indexing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "dnn/core/arithmetic.h"
#include "dnn/core/kernel_users.h"
#include "dnn/core/selection.h"
#include "dnn/core/strided_loop.h"
#include "dnn/cpu/kernels.h"
#include "dnn/cpu/work.h"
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

constexpr int64_t kPickedPerTask = 1 << 14;

/// Offsets are found in blocks that stay in the first-level cache.
using OffsetBlock = std::array<int64_t, 1024>;

/// Evenly spaced indices. Number i picks the offset start + i * step + index * stride in x.
struct IndexLine {
  const int64_t* indices = nullptr;
  int64_t index_step = 1;
  int64_t count = 0;
  int64_t extent = 0;
  int64_t stride = 0;
  int64_t start = 0;
  int64_t step = 0;
};

/// Checks each index, and calls visit(i, offset).
template <class Visit>
void for_each_offset(IndexLine line, const Visit visit) {
  for (int64_t i = 0; i < line.count;
       ++i, line.indices += line.index_step, line.start += line.step) {
    int64_t index = *line.indices;
    if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(line.extent)) [[unlikely]]
      index = checked_index(index, line.extent);
    visit(i, line.start + index * line.stride);
  }
}

[[gnu::noinline]] void store_offsets(const IndexLine& line, int64_t* offsets) {
  for_each_offset(line, [offsets](int64_t i, int64_t offset) { offsets[i] = offset; });
}

/// A call of memcpy() takes several times as long as a short run does.
template <class T>
void copy_run(const T* source, int64_t length, T* target) {
  constexpr int64_t kWord = 8 / sizeof(T);
  if (length >= kWord && length <= 2 * kWord) {
    std::memcpy(target, source, 8);
    std::memcpy(target + length - kWord, source + length - kWord, 8);
  } else {
    std::memcpy(target, source, length * sizeof(T));
  }
}

template <class T>
void read_runs(const T* x, std::span<const int64_t> offsets, int64_t length, T* y) {
  if (length == 1) {
#pragma GCC unroll 4
    for (const int64_t offset : offsets) *y++ = x[offset];
    return;
  }
  for (const int64_t offset : offsets) copy_run(x + offset, length, std::exchange(y, y + length));
}

/// A block of indices is checked once, and then serves all rows.
template <class T>
void gather_slices(const AxisSplit& split, int64_t count, const Frame& frame) {
  const int64_t tasks = std::min(split.outer * count / ceil_div(kPickedPerTask, split.inner) + 1,
                                 int64_t{frame.pool->threads()});
  const bool shares_rows = split.outer >= 4 * tasks;
  frame.pool->parallel_for(tasks, [&](int64_t task, int) {
    const IndexRange rows =
        shares_rows ? part_of(split.outer, tasks, task) : IndexRange{0, split.outer};
    const IndexRange slices = shares_rows ? IndexRange{0, count} : part_of(count, tasks, task);
    OffsetBlock block;
    for (int64_t first = slices.begin; first < slices.end; first += std::ssize(block)) {
      const std::span offsets(block.data(), std::min<int64_t>(block.size(), slices.end - first));
      store_offsets(
          {frame.in<int64_t>(1) + first, 1, std::ssize(offsets), split.length, split.inner},
          block.data());
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        read_runs(frame.in<T>(0) + row * split.length * split.inner, offsets, split.inner,
                  frame.out<T>(0) + (row * count + first) * split.inner);
      }
    }
  });
}

/// Picks as contiguous runs of x. Constant indices, which exporters write for every assignment to a
/// slice, are resolved once, and their adjacent runs are merged.
class Runs {
 public:
  explicit Runs(const Picks& picks)
      : length_(picks.type.shape.slice(first_run_axis(picks), picks.type.shape.rank()).product()),
        starts_(loop_over_starts(picks)),
        count_(starts_.count(0)),
        extents_(picks.indexed_extents),
        strides_(picks.indexed_strides) {
    if (!picks.constant_indices || count_ == 0) return;
    std::vector<int64_t> offsets(count_);
    locate(picks.constant_indices.elements<int64_t>().data(), 0, offsets);
    for (const int64_t offset : offsets) {
      if (known_.empty() || known_.back().end != offset) known_.push_back({offset, offset});
      known_.back().end += length_;
    }
    // Scattered elements are quicker in the loops for a fixed length.
    if (std::ssize(known_) > count_ * length_ / 2) known_ = std::vector<IndexRange>();
    if (!known_.empty()) count_ = 0;
  }

  /// The runs that each call must locate, and their length.
  int64_t count() const { return count_; }
  int64_t length() const { return length_; }
  /// The runs, if there are none to locate.
  std::span<const IndexRange> known() const { return known_; }

  /// Whether each run is one element, and each tuple one index.
  bool picks_elements() const { return length_ == 1 && extents_.rank() == 1; }

  /// Calls visit(the first run's number, the tuples' first entries) for each line of these runs.
  void for_each_line(const int64_t* indices, IndexRange runs,
                     FunctionRef<void(int64_t, const IndexLine&)> visit) const {
    const StridedLoop::Axis axis = starts_.axis(0);
    const int64_t end = ceil_div(runs.end, axis.extent);
    starts_.for_each(1, runs.begin / axis.extent, end, [&](const StridedLoop::Offsets& at) {
      const int64_t skipped = std::max<int64_t>(runs.begin - at[0], 0);
      visit(at[0] + skipped, {.indices = indices + at[2] + skipped * axis.strides[2],
                              .index_step = axis.strides[2],
                              .count = std::min(axis.extent, runs.end - at[0]) - skipped,
                              .extent = extents_[0],
                              .stride = strides_[0],
                              .start = at[1] + skipped * axis.strides[1],
                              .step = axis.strides[1]});
    });
  }

  /// Checks the indices of the runs from `first` on, and gives their offsets in x.
  void locate(const int64_t* indices, int64_t first, std::span<int64_t> offsets) const {
    for_each_line(indices, {first, first + std::ssize(offsets)},
                  [&](int64_t run, const IndexLine& line) {
                    int64_t* sums = &offsets[run - first];
                    store_offsets(line, sums);
                    for (int j = 1; j < extents_.rank(); ++j) {
                      for_each_offset(
                          {line.indices + j, line.index_step, line.count, extents_[j], strides_[j]},
                          [sums](int64_t i, int64_t offset) { sums[i] += offset; });
                    }
                  });
  }

 private:
  /// The axes from this one on have one tuple, and are contiguous in x.
  static int first_run_axis(const Picks& picks) {
    int axis = picks.type.shape.rank();
    for (int64_t length = 1;
         axis > 0 && picks.tuple_strides[axis - 1] == 0 && picks.x_strides[axis - 1] == length;)
      length *= picks.type.shape[--axis];
    return axis;
  }

  static StridedLoop loop_over_starts(const Picks& picks) {
    TensorType starts = picks.type;
    std::fill(starts.shape.begin() + first_run_axis(picks), starts.shape.end(), 1);
    return {Layout::dense(starts), Layout{starts, picks.x_strides},
            Layout{starts, picks.tuple_strides}};
  }

  int64_t length_;
  /// Over the runs, x and the tuples.
  StridedLoop starts_;
  int64_t count_;
  Shape extents_;
  Strides strides_;
  std::vector<IndexRange> known_;
};

template <class T>
void gather_runs(const Runs& runs, const Frame& frame) {
  T* y = frame.out<T>(0);
  for (const IndexRange& run : runs.known())
    copy_run(frame.in<T>(0) + run.begin, run.size(), std::exchange(y, y + run.size()));
  if (runs.count() == 0) return;
  const int64_t grain = ceil_div(kPickedPerTask, runs.length());
  frame.pool->parallel_ranges(runs.count(), grain, [&](int64_t begin, int64_t end) {
    if (runs.picks_elements()) {
      return runs.for_each_line(
          frame.in<int64_t>(1), {begin, end}, [&](int64_t run, const IndexLine& line) {
            for_each_offset(line, [x = frame.in<T>(0), to = y + run](int64_t i, int64_t offset) {
              to[i] = x[offset];
            });
          });
    }
    OffsetBlock block;
    for (; begin < end; begin += std::ssize(block)) {
      const std::span offsets(block.data(), std::min<int64_t>(block.size(), end - begin));
      runs.locate(frame.in<int64_t>(1), begin, offsets);
      read_runs(frame.in<T>(0), offsets, runs.length(), y + begin * runs.length());
    }
  });
}

/// Returns the updates that follow.
template <class T>
const T* write_run(const MicroKernels& micro, Combine combine, const T* updates, int64_t length,
                   T* y) {
  if (combine == Combine::replace) {
    copy_run(updates, length, y);
    return updates + length;
  }
  if constexpr (std::is_same_v<T, float>) {
    // The compiler vectorises whole blocks, which for a short run beats calling a wider loop.
    constexpr int64_t kBlock = 4;
    constexpr int64_t kLongRun = 96;
    if (combine == Combine::add && length >= kLongRun) {
      micro.binary(BinaryFunction::add, {{y, length}}, {{updates, length}}, {y, length}, 1, length);
      return updates + length;
    }
    for (; combine == Combine::add && length >= kBlock; length -= kBlock, y += kBlock) {
      std::array<float, kBlock> sums;
      for (int64_t i = 0; i < kBlock; ++i) sums[i] = y[i] + *updates++;
      std::copy_n(sums.begin(), kBlock, y);
    }
  }
  for (int64_t i = 0; i < length; ++i) y[i] = combined(combine, y[i], updates[i]);
  return updates + length;
}

template <class T>
void scatter_runs(const MicroKernels& micro, const Runs& runs, Combine combine, int64_t size,
                  const Frame& frame) {
  const T* update = frame.in<T>(2);
  T* y = frame.out<T>(0);
  const bool is_in_place = y == frame.inputs[0];
  if (!is_in_place) std::copy_n(frame.in<T>(0), size, y);
  if (!is_in_place && runs.count() > 0 && runs.picks_elements() && combine == Combine::replace) {
    return runs.for_each_line(
        frame.in<int64_t>(1), {0, runs.count()}, [&](int64_t run, const IndexLine& line) {
          for_each_offset(
              line, [y, from = update + run](int64_t i, int64_t offset) { y[offset] = from[i]; });
        });
  }
  // All indices are checked before any element moves, since y may be a state.
  const std::span offsets(reinterpret_cast<int64_t*>(frame.scratch), runs.count());
  if (!offsets.empty()) runs.locate(frame.in<int64_t>(1), 0, offsets);
  if (runs.length() == 1 && combine == Combine::replace) {
    for (const int64_t offset : offsets) y[offset] = *update++;
  } else if (runs.length() == 1 && combine == Combine::add) {
    for (const int64_t offset : offsets) y[offset] = combined(Combine::add, y[offset], *update++);
  } else {
    for (const int64_t offset : offsets)
      update = write_run(micro, combine, update, runs.length(), y + offset);
  }
  for (const IndexRange& run : runs.known())
    update = write_run(micro, combine, update, run.size(), y + run.begin);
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
  if (picks.indexed_extents.rank() == 0) return ReferenceKernels::gather(picks);
  const auto run = visit_element_size(picks.type.dtype, []<class T>() { return &gather_runs<T>; });
  const auto runs = std::make_shared<const Runs>(picks);
  return {[=](const Frame& frame) { run(*runs, frame); }, "gather"};
}

Kernel TunedKernels::scatter(const ScatterProblem& p) const {
  require_scatter_user();
  if (p.picks.indexed_extents.rank() == 0) return ReferenceKernels::scatter(p);
  const auto write =
      visit_scatter_type(p.picks.type.dtype, []<class T>() { return &scatter_runs<T>; });
  const auto runs = std::make_shared<const Runs>(p.picks);
  const auto run = [write, runs, &micro = micro_, combine = p.combine, size = p.x_elements](
                       const Frame& frame) { write(micro, *runs, combine, size, frame); };
  return {run, "scatter", runs->count() * element_bytes(DType::i64)};
}

}  // namespace wrenlite::dnn::cpu
