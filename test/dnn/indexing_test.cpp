#include "dnn/core/indexing.h"

#include <catch2/catch.hpp>

#include "test/dnn/kernel_check.h"

namespace wrenlite::test {
namespace {

using dnn::Kernels;
using dnn::Picks;

Shape random_extents(Random& random, int64_t rank) {
  Shape shape = Dims::filled(rank, 1);
  for (int64_t& extent : shape) extent = random.between(1, random.pick({2, 9}));
  return shape;
}

/// Slices, elements or tuples of x, and indices for them, which are sometimes constant.
std::pair<Picks, Tensor> random_picks(Random& random, const TensorType& x) {
  const int rank = x.shape.rank();
  const auto axis = static_cast<int>(random.between(0, rank - 1));
  Shape shape;
  Picks picks;
  if (random.one_in(3)) {
    shape = {random.extent(random.pick({30, 3000}))};
    picks = Picks::slices(x.dtype, split_axes(x.shape, axis, axis + 1), shape[0]);
  } else if (random.one_in(2)) {
    for (int i = 0; i < rank; ++i) shape.push_back(random.between(1, i == axis ? 12 : x.shape[i]));
    picks = Picks::elements(x, shape, axis);
    // Broadcast indices.
    for (int i = rank - 1; i >= 0 && random.one_in(2); --i) picks.tuple_strides[i] = 0;
  } else {
    shape = x.shape.slice(0, axis);
    shape.append({random.between(1, random.pick({12, 1500})), random.between(1, rank - axis)});
    picks = Picks::tuples(x, shape, axis);
  }
  const Tensor indices({DType::i64, shape});
  for (int64_t i = 0; int64_t & index : indices.elements<int64_t>()) {
    const int64_t extent = picks.indexed_extents[i++ % picks.indexed_extents.rank()];
    index = random.between(-extent, extent - 1);
  }
  if (random.one_in(3)) picks.constant_indices = indices;
  return {picks, indices};
}

TEST_CASE("gathers match the reference") {
  for_random_cases(400, [](Random& random) {
    const TensorType x{random.pick({DType::f32, DType::f16, DType::u8, DType::i64}),
                       random_extents(random, random.between(1, 4))};
    const auto picked = random_picks(random, x);
    const KernelCase test_case{.inputs = {random_whole_numbers(random, x, 0, 255), picked.second},
                               .output_extent = picked.first.type.shape.product(),
                               .output_type = x.dtype};
    check_against_reference(random, test_case,
                            [&](const Kernels& k, int) { return k.gather(picked.first); });
  });
}

TEST_CASE("scatters match the reference, also where updates meet") {
  for_random_cases(400, [](Random& random) {
    using enum dnn::Combine;
    const dnn::Combine combine = random.one_in(2) ? replace : random.pick({add, mul, max, min});
    TensorType x{combine == replace ? random.pick({DType::f32, DType::f16, DType::u8})
                                    : random.pick({DType::f32, DType::f64, DType::i64}),
                 random_extents(random, random.between(1, 4))};
    if (random.one_in(4)) x.shape[x.shape.rank() - 1] = random.extent(40);
    const auto [picks, indices] = random_picks(random, x);
    const dnn::ScatterProblem p{picks, x.shape.product(), combine};
    KernelCase test_case{.inputs = {random_whole_numbers(random, x, -9, 9), indices,
                                    random_whole_numbers(random, picks.type, -9, 9)},
                         .output_extent = p.x_elements,
                         .output_type = x.dtype,
                         .is_for_cpu_only = combine != replace};
    if (random.one_in(2)) test_case.overwritten_input = 0;
    check_against_reference(random, test_case, [&](const Kernels& k, int) { return k.scatter(p); });
  });
}

}  // namespace
}  // namespace wrenlite::test
