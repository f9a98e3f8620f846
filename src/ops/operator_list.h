#pragma once

#include "ops/arithmetic.h"
#include "ops/assert_within.h"
#include "ops/blocked_layout.h"
#include "ops/check_non_finite.h"
#include "ops/concat.h"
#include "ops/cond_take.h"
#include "ops/conv.h"
#include "ops/cumsum.h"
#include "ops/dropout.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/if.h"
#include "ops/integer_product.h"
#include "ops/inverse_erf.h"
#include "ops/layer_norm.h"
#include "ops/local.h"
#include "ops/loop.h"
#include "ops/matmul.h"
#include "ops/nonzero.h"
#include "ops/normalization.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/range.h"
#include "ops/ranking.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"
#include "ops/reduce_to_shape.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/roi_align.h"
#include "ops/scan.h"
#include "ops/scatter.h"
#include "ops/stacked_conv.h"
#include "ops/subscript.h"
#include "ops/tile.h"
#include "ops/uniform_pool.h"
#include "ops/view.h"

namespace wrenlite::ops {

template <class... Ops>
struct OperatorList {};

/// Every operator but those that only a plan makes (ops/fused). A .wren file holds an operator by
/// its `name`, so none may be renamed or removed: see docs/wren-format.md.
// clang-format off
using AllOperators = OperatorList<
    ArgExtreme,
    Argsort,
    ArgsortBackward,
    AssertWithin,
    BatchNorm,
    Binary,
    BitCast,
    Cast,
    CastLike,
    CenterCropPad,
    CheckNonFinite,
    Clip,
    Concat,
    CondTake,
    Conv,
    ConvTranspose,
    Copy,
    CumSum,
    Dequantize,
    Dropout,
    DropoutBackward,
    DynamicQuantize,
    Expand,
    Flatten,
    Gather,
    GatherElements,
    GatherND,
    GlobalPool,
    GroupNorm,
    If,
    Int16Conv,
    Int16MatMul,
    IntegerConv,
    IntegerMatMul,
    InverseErf,
    LayerNorm,
    Local,
    LocalBackwardData,
    LocalBackwardFilter,
    LocalResponseNorm,
    Loop,
    MatMul,
    MoveFirstAxis,
    NonZero,
    Normalize,
    PackChannels,
    Pad,
    Pool,
    Power,
    Quantize,
    Range,
    Recurrent,
    Reduce,
    ReduceToShape,
    Resample,
    Reshape,
    Resize,
    RoiAlign,
    Scan,
    ScatterElements,
    ScatterND,
    ShapeOf,
    SignedTopK,
    Slice,
    Softmax,
    Split,
    Squeeze,
    StackedConv,
    StackedConvBackwardData,
    StackedConvBackwardFilter,
    Subscript,
    Tile,
    ToFloat,
    TopK,
    Transpose,
    Unary,
    UniformPool,
    UnpackChannels,
    UnpackFilter,
    Unsqueeze,
    Where>;
// clang-format on

}  // namespace wrenlite::ops
