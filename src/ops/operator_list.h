#pragma once

#include "ops/arithmetic.h"
#include "ops/assert_within.h"
#include "ops/attention.h"
#include "ops/backward.h"
#include "ops/blocked_layout.h"
#include "ops/check_non_finite.h"
#include "ops/concat.h"
#include "ops/cond_take.h"
#include "ops/conv.h"
#include "ops/correlation.h"
#include "ops/cumprod.h"
#include "ops/cumsum.h"
#include "ops/deform_conv.h"
#include "ops/depth_to_space.h"
#include "ops/determinant.h"
#include "ops/dropout.h"
#include "ops/einsum.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/gather.h"
#include "ops/grid_sample.h"
#include "ops/if.h"
#include "ops/integer_product.h"
#include "ops/inverse_erf.h"
#include "ops/layer_norm.h"
#include "ops/linear_algebra.h"
#include "ops/local.h"
#include "ops/loop.h"
#include "ops/matmul.h"
#include "ops/nms_keep.h"
#include "ops/non_max_suppression.h"
#include "ops/nonzero.h"
#include "ops/normalization.h"
#include "ops/one_hot.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/random.h"
#include "ops/random_draw.h"
#include "ops/range.h"
#include "ops/ranking.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"
#include "ops/reduce_to_shape.h"
#include "ops/region_pool.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/roi_align.h"
#include "ops/scan.h"
#include "ops/scatter.h"
#include "ops/sequence.h"
#include "ops/stacked_conv.h"
#include "ops/subscript.h"
#include "ops/tile.h"
#include "ops/uniform_pool.h"
#include "ops/unique.h"
#include "ops/unpool.h"
#include "ops/view.h"
#include "ops/warp.h"
#include "ops/weight_only.h"

namespace wrenlite::ops {

template <class... Ops>
struct OperatorList {};

/// Every operator but those that only a plan makes (ops/fused). A .wren file holds an operator by
/// its `name`, so none may be renamed or removed: see docs/wren-format.md.
// clang-format off
using AllOperators = OperatorList<
    AffineGrid,
    ArgExtreme,
    Argsort,
    ArgsortBackward,
    AssertWithin,
    Attention,
    Backward,
    BatchNorm,
    Binary,
    BitCast,
    CacheUpdate,
    Cast,
    CastLike,
    CenterCropPad,
    CheckNonFinite,
    Clip,
    Col2Im,
    ComplexFft,
    Concat,
    CondTake,
    Conv,
    ConvTranspose,
    Copy,
    Correlation,
    CrossProduct,
    CumProd,
    CumSum,
    DeformConv,
    DeformableRegionPool,
    DepthToSpace,
    Dequantize,
    Determinant,
    Dft,
    Diagonal,
    Dropout,
    DropoutBackward,
    DynamicQuantize,
    EditSequence,
    Einsum,
    Expand,
    Flatten,
    Gather,
    GatherElements,
    GatherND,
    GlobalPool,
    GridSample,
    GroupNorm,
    If,
    IntegerConv,
    IntegerMatMul,
    InverseErf,
    JoinSequence,
    LabelledConv,
    LayerNorm,
    Local,
    LocalBackwardData,
    LocalBackwardFilter,
    LocalResponseNorm,
    Loop,
    MakeSequence,
    MatMul,
    MatrixInverse,
    MaxPoolIndices,
    MaxUnpool,
    MelFilters,
    MoveFirstAxis,
    NmsKeep,
    NonMaxSuppression,
    NonZero,
    Normalize,
    OneHot,
    PackChannels,
    Pad,
    Patches,
    Pool,
    Power,
    Quantize,
    Random,
    RandomDraw,
    Range,
    Recurrent,
    Reduce,
    ReduceToShape,
    RegionPool,
    Remap,
    Resample,
    Reshape,
    Resize,
    RoiAlign,
    RotaryEmbedding,
    Scan,
    ScatterElements,
    ScatterND,
    SequenceAt,
    ShapeOf,
    SignedTopK,
    Slice,
    Softmax,
    Split,
    SplitToSequence,
    Squeeze,
    StackedConv,
    StackedConvBackwardData,
    StackedConvBackwardFilter,
    StackedDeformConv,
    Subscript,
    SubscriptUpdate,
    SumPatches,
    Svd,
    Tile,
    ToFloat,
    TopK,
    Transpose,
    Unary,
    UniformPool,
    Unique,
    UnpackBits,
    UnpackChannels,
    UnpackFilter,
    Unsqueeze,
    Warp,
    WeightOnlyGather,
    WeightOnlyMatMul,
    Where>;
// clang-format on

}  // namespace wrenlite::ops
