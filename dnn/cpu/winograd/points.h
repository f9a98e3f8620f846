#pragma once

/// The one description of Winograd's transforms, from which those of the filters, the input and the
/// output all follow. A tile of `side` inputs is interpolated at 0, at pairs of opposite points and
/// at infinity. It then gives side + 1 - r outputs of any filter of r taps.
namespace wrenlite::dnn::cpu {

inline constexpr int kMaxWinogradSide = 8;

/// The positive points for sides of 4, 6 and 8, all exact in binary. Those for 6 lose about a
/// quarter of the precision that the usual 1 and 2 do.
inline constexpr float kWinogradPoints[3][3] = {{1}, {0.625F, 1.5F}, {0.5F, 1, 2}};

/// By how much the transforms multiply the variance of the products' rounding errors, at the worst
/// output: the sum over the points of their three factors' squares. For 2, 3... taps.
inline constexpr float kWinogradErrorGain[3][6] = {
    {2, 1.7F}, {11.4F, 8.2F, 6.6F, 5.9F}, {66, 46, 36, 30, 26, 25}};

}  // namespace wrenlite::dnn::cpu
