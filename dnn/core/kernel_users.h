#pragma once

#include "dnn/core/selection.h"

/// Guards for the table's entries in a build for particular models. A model lists a composite
/// operator, not what it expands into, so each guard names every operator that can reach the entry.
/// test/dnn/test_kernel_users.py compares these lists with the compiled code.
/// Passes add only Dequantize nodes without blocks, which reach none of these.
///
/// A source file that includes this must also include selection.h, which is how the build finds it.
namespace wrenlite::dnn {

/// A pass finds attention in any graph in which a softmax can be written.
static constexpr bool kFusesAttention =
    is_selected("operator", "Attention") || is_selected("operator", "GroupQueryAttention") ||
    is_selected("operator", "MultiHeadAttention") || is_selected("operator", "Softmax") ||
    is_selected("operator", "Unary");

[[gnu::always_inline]] static inline void require_attention_user() {
  if constexpr (!kFusesAttention) fail_as_left_out("operator", "Attention");
}

static constexpr bool kRotates =
    is_selected("operator", "RotaryEmbedding") || is_selected("operator", "GroupQueryAttention");

[[gnu::always_inline]] static inline void require_rotary_user() {
  if constexpr (!kRotates) fail_as_left_out("operator", "RotaryEmbedding");
}

/// Pad expands into ResizeImage too.
static constexpr bool kResizesImages =
    is_selected("operator", "Resize") || is_selected("operator", "Pad") ||
    is_selected("operator", "DeformConv") || is_selected("operator", "StackedDeformConv");

[[gnu::always_inline]] static inline void require_resize_user() {
  if constexpr (!kResizesImages) fail_as_left_out("operator", "Resize");
}

static constexpr bool kSamplesGrids = is_selected("operator", "GridSample") ||
                                      is_selected("operator", "DeformConv") ||
                                      is_selected("operator", "StackedDeformConv");

/// A whole table is dropped unless an operator uses one of its entries.
[[gnu::always_inline]] static inline void require_image_table_user() {
  if constexpr (!kResizesImages && !kSamplesGrids) {
    require_any_operator<"Col2Im", "DeformableRegionPool", "MaxPoolIndices", "NmsKeep",
                         "NonMaxSuppression", "OpticalFlow", "RegionPool", "Remap", "RoiAlign",
                         "Warp">();
  }
}

[[gnu::always_inline]] static inline void require_math_table_user() {
  require_any_operator<"AssertWithin", "ComplexFft", "Determinant", "Dft", "Forest", "InverseErf",
                       "MatrixInverse", "OneVsOne", "Random", "RandomDraw", "Svd", "Unique">();
}

[[gnu::always_inline]] static inline void require_conv_transpose_user() {
  require_any_operator<"ConvTranspose", "Backward", "StackedConvBackwardData">();
}

[[gnu::always_inline]] static inline void require_pool_user() {
  require_any_operator<"Pool", "Correlation", "LocalResponseNorm", "UniformPool">();
}

[[gnu::always_inline]] static inline void require_select_user() {
  require_any_operator<"Where", "Attention", "GroupQueryAttention", "MultiHeadAttention",
                       "Backward", "CheckNonFinite", "Diagonal", "DropoutBackward",
                       "DynamicQuantize", "LabelledConv", "OneHot", "Resize", "Unique", "Warp">();
}

[[gnu::always_inline]] static inline void require_concat_user() {
  require_any_operator<"Concat", "AffineGrid", "Attention", "GroupQueryAttention",
                       "MultiHeadAttention", "Backward", "CenterCropPad", "CheckNonFinite",
                       "Correlation", "CumProd", "DeformConv", "Dft", "Diagonal", "EditSequence",
                       "JoinSequence", "LabelledConv", "Local", "LocalBackwardData",
                       "LocalBackwardFilter", "MakeSequence", "Pad", "Patches", "RotaryEmbedding",
                       "SplitToSequence", "StackedDeformConv", "Warp">();
}

[[gnu::always_inline]] static inline void require_gather_user() {
  require_any_operator<"Gather", "GatherElements", "GatherND", "Attention", "GroupQueryAttention",
                       "MultiHeadAttention", "Backward", "CenterCropPad", "CondTake", "Correlation",
                       "CrossProduct", "DeformConv", "StackedDeformConv", "Dequantize", "Dft",
                       "Diagonal", "DynamicQuantize", "LabelledConv", "Local", "LocalBackwardData",
                       "LocalBackwardFilter", "Pad", "Patches", "Quantize", "Resize",
                       "RotaryEmbedding", "Scan", "Subscript", "SubscriptUpdate">();
}

/// For picks other than slices.
[[gnu::always_inline]] static inline void require_element_gather_user() {
  require_any_operator<"GatherElements", "GatherND", "Backward">();
}

[[gnu::always_inline]] static inline void require_scatter_user() {
  require_any_operator<"ScatterElements", "ScatterND", "Backward", "CacheUpdate", "Col2Im",
                       "MaxUnpool", "SubscriptUpdate">();
}

[[gnu::always_inline]] static inline void require_nonzero_user() {
  require_any_operator<"NonZero", "CondTake">();
}

[[gnu::always_inline]] static inline void require_cumsum_user() {
  require_any_operator<"CumSum", "AffineGrid", "Attention", "GroupQueryAttention",
                       "MultiHeadAttention", "Backward", "CacheUpdate", "Col2Im", "DeformConv",
                       "Dequantize", "Diagonal", "DynamicQuantize", "LabelledConv", "OneHot",
                       "Patches", "Quantize", "Range", "RotaryEmbedding", "StackedDeformConv",
                       "Subscript", "SubscriptUpdate", "Warp">();
}

[[gnu::always_inline]] static inline void require_top_k_user() {
  require_any_operator<"TopK", "Argsort", "Backward", "SignedTopK">();
}

[[gnu::always_inline]] static inline void require_unsort_user() {
  require_any_operator<"ArgsortBackward", "Backward">();
}

}  // namespace wrenlite::dnn
