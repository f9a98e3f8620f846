#pragma once

#include "ops/classical/forest.h"
#include "ops/classical/one_vs_one.h"
#include "ops/control/if.h"
#include "ops/control/loop.h"
#include "ops/control/scan.h"
#include "ops/control/sequence.h"
#include "ops/custom/custom.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/elementwise.h"
#include "ops/gradients/backward.h"
#include "ops/image/grid_sample.h"
#include "ops/image/non_max_suppression.h"
#include "ops/image/optical_flow.h"
#include "ops/image/region_pool.h"
#include "ops/image/resize.h"
#include "ops/image/roi_align.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/nonzero.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/unique.h"
#include "ops/layers/attention.h"
#include "ops/layers/attention_variants.h"
#include "ops/layers/conv.h"
#include "ops/layers/deform_conv.h"
#include "ops/layers/einsum.h"
#include "ops/layers/layer_norm.h"
#include "ops/layers/matmul.h"
#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/layers/recurrent.h"
#include "ops/layers/unpool.h"
#include "ops/math/determinant.h"
#include "ops/math/fourier.h"
#include "ops/math/random.h"
#include "ops/megengine/assert_within.h"
#include "ops/megengine/blocked_layout.h"
#include "ops/megengine/check_non_finite.h"
#include "ops/megengine/cond_take.h"
#include "ops/megengine/correlation.h"
#include "ops/megengine/dropout.h"
#include "ops/megengine/inverse_erf.h"
#include "ops/megengine/linear_algebra.h"
#include "ops/megengine/local.h"
#include "ops/megengine/nms_keep.h"
#include "ops/megengine/patches.h"
#include "ops/megengine/random_draw.h"
#include "ops/megengine/stacked_conv.h"
#include "ops/megengine/subscript.h"
#include "ops/megengine/uniform_pool.h"
#include "ops/megengine/warp.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/quantize.h"
#include "ops/quantized/weight_only.h"
#include "ops/reduction/cumprod.h"
#include "ops/reduction/cumsum.h"
#include "ops/reduction/ranking.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/reduce_to_shape.h"
#include "ops/shape/concat.h"
#include "ops/shape/depth_to_space.h"
#include "ops/shape/pad.h"
#include "ops/shape/range.h"
#include "ops/shape/reshape.h"
#include "ops/shape/tile.h"
#include "ops/shape/view.h"

namespace wrenlite::ops {

template <class... Ops>
struct OperatorList {};

/// Every operator but those that only a plan makes (ops/fused). A .wren file holds an operator by
/// its `name`, so one that is renamed or removed needs an entry in formats/wren/retired.cpp.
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
    Custom,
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
    Forest,
    Gather,
    GatherElements,
    GatherND,
    GlobalPool,
    GridSample,
    GroupNorm,
    GroupQueryAttention,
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
    MultiHeadAttention,
    NmsKeep,
    NonMaxSuppression,
    NonZero,
    Normalize,
    OneHot,
    OneVsOne,
    OpticalFlow,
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
