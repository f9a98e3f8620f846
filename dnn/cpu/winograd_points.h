#pragma once

namespace wrenlite::dnn::cpu {

// F(2, 3) interpolates at 0, +-1 and infinity; F(4, 3) at 0, +-kNear, +-kFar and infinity. These
// two lose about a quarter of the precision that the usual 1 and 2 do, and are exact in binary.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;

}  // namespace wrenlite::dnn::cpu
