// CvtColor, on {N, H, W, C} pictures. Bytes go through the same fixed-point steps as in MegEngine.

#include <array>
#include <cmath>

#include "dnn/core/selection.h"
#include "formats/mge/operator_table.h"
#include "formats/mge/shape_arithmetic.h"

namespace wrenlite::formats::mge {
namespace {

using Channels = std::array<Var, 3>;

Var shift_right(Var x, int bits) {
  return binary(BinaryFunction::shift_right, x, scalar_like(x, bits));
}

/// Arithmetic on the channels of floats from 0 to 1, or of bytes, as int32 with 14 more bits.
class Picture {
 public:
  Picture(Var x, DType dtype) : x_(x), has_bytes_(dtype == DType::u8) {
    require(has_bytes_ || dtype == DType::f32, "pictures must be uint8 or floats, not {}", dtype);
  }

  Var channel(int64_t index) const {
    return cast(slice(x_, 3, index, index + 1), has_bytes_ ? DType::i32 : DType::f32);
  }
  double middle() const { return has_bytes_ ? 128 : 0.5; }

  Var weighted_sum(std::initializer_list<std::pair<Var, double>> terms) const {
    constexpr int kBits = 14;
    Var sum;
    for (const auto& [value, weight] : terms) {
      const Var term = value * (has_bytes_ ? std::round(std::ldexp(weight, kBits)) : weight);
      sum = sum ? sum + term : term;
    }
    return has_bytes_ ? shift_right(sum + (1 << (kBits - 1)), kBits) : sum;
  }

  Var luma(int red, int blue) const {
    return weighted_sum({{channel(red), 0.299}, {channel(1), 0.587}, {channel(blue), 0.114}});
  }

  /// Saturates bytes.
  Var from_channels(const std::vector<Var>& channels) const {
    const Var y = concat(channels, 3);
    return has_bytes_ ? cast(cast(y, DType::f32), DType::u8) : y;
  }

 private:
  Var x_;
  bool has_bytes_;
};

/// These two follow old OpenCV, whose "RGB" is in the order blue, green, red.
Var to_yuv(const Picture& picture) {
  const Var y = picture.luma(2, 0);
  const Var u = picture.weighted_sum({{picture.channel(0) - y, 0.492}}) + picture.middle();
  const Var v = picture.weighted_sum({{picture.channel(2) - y, 0.877}}) + picture.middle();
  return picture.from_channels({y, u, v});
}

Var from_yuv(const Picture& picture) {
  const Var y = picture.channel(0);
  const Var u = picture.channel(1) - picture.middle();
  const Var v = picture.channel(2) - picture.middle();
  return picture.from_channels({y + picture.weighted_sum({{u, 2.032}}),
                                y + picture.weighted_sum({{u, -0.395}, {v, -0.581}}),
                                y + picture.weighted_sum({{v, 1.14}})});
}

/// A camera's 4:2:0 frame {N, H * 3 / 2, W, 1}: the luma, then one U and V for each 2 x 2 pixels.
struct FrameFormat {
  bool is_planar = false;
  bool has_u_first = false;
};

/// In the order in which the conversions list them: NV21, NV12, YV12, YU12.
FrameFormat frame_format(int index) { return {index >= 2, index % 2 == 1}; }

Var frame_rows(Var frame, int first_third, int last_third) {
  const Var third = extents(frame, 1, 2) / 3;
  Builder& builder = frame.builder();
  return builder.add(ops::Slice{},
                     {frame, third * first_third, third * last_third, ints(builder, {1})});
}

/// Y, U and V as int32, in shapes that broadcast to {N, H / 2, 2, W / 2, 2, 1}.
Channels frame_planes(Var frame, const FrameFormat& format) {
  Builder& builder = frame.builder();
  const auto blocks = [&](Var plane, int64_t side) {
    const Var shape = concat({extents(frame, 0, 1), extents(frame, 1, 2) / 3, ints(builder, {side}),
                              extents(frame, 2, 3) / 2, ints(builder, {side, 1})},
                             0);
    return cast(reshape(plane, shape), DType::i32);
  };
  const Dims pairs = format.is_planar ? Dims{2, -1} : Dims{-1, 2};
  const Var chroma =
      reshape(frame_rows(frame, 2, 3), concat({extents(frame, 0, 1), ints(builder, pairs)}, 0));
  const auto plane = [&](bool is_first) {
    const int64_t index = is_first ? 0 : 1;
    return blocks(slice(chroma, format.is_planar ? 1 : 2, index, index + 1), 1) - 128;
  };
  return {blocks(frame_rows(frame, 0, 2), 2), plane(format.has_u_first),
          plane(!format.has_u_first)};
}

Channels from_full_range(const Channels& yuv) {
  const auto& [y, u, v] = yuv;
  return {y + shift_right(v * 359, 8), y - shift_right(u * 88 + v * 183, 8),
          y + shift_right(u * 454, 8)};
}

/// BT.601, whose luma runs from 16 to 235, with libyuv's constants.
Channels from_studio_range(const Channels& yuv) {
  const auto& [luma, u, v] = yuv;
  const Var y = shift_right(luma * (257 * 18997), 16) - 1160;
  return {shift_right(y + v * 102, 6), shift_right(y - u * 25 - v * 52, 6),
          shift_right(y + u * 128, 6)};
}

Var from_frame(Var frame, fb::ColorConversion conversion) {
  using enum fb::ColorConversion;
  if (conversion == YCrCb2RGB) conversion = YUV2RGB_NV21;
  if (conversion == YCrCb2BGR) conversion = YUV2BGR_NV21;
  // For each format, full range lists gray, RGB and BGR; studio range lists the last two.
  const bool is_studio = conversion >= BT601_YUV2RGB_NV21;
  const int index = static_cast<int>(conversion) -
                    static_cast<int>(is_studio ? BT601_YUV2RGB_NV21 : YUV2GRAY_NV21);
  const int results = is_studio ? 2 : 3;
  const Var luma = frame_rows(frame, 0, 2);
  if (!is_studio && index % results == 0) return luma;

  const Channels yuv = frame_planes(frame, frame_format(index / results));
  Channels rgb = is_studio ? from_studio_range(yuv) : from_full_range(yuv);
  if (index % results == results - 1) std::swap(rgb[0], rgb[2]);
  const Var bytes = cast(cast(concat({rgb.begin(), rgb.end()}, 5), DType::f32), DType::u8);
  return reshape(bytes, concat({extents(luma, 0, 3), ints(frame.builder(), {3})}, 0));
}

Var convert_color(Var x, DType dtype, fb::ColorConversion conversion) {
  using enum fb::ColorConversion;
  const Picture picture(x, dtype);
  switch (conversion) {
    case RGB2GRAY:
    case RGBA2GRAY: return picture.from_channels({picture.luma(0, 2)});
    case BGR2GRAY: return picture.from_channels({picture.luma(2, 0)});
    case RGB2YUV: return to_yuv(picture);
    case YUV2RGB: return from_yuv(picture);
    case GRAY2RGB: return concat({x, x, x}, 3);
    case RGBA2RGB: return slice(x, 3, 0, 3);
    case RGBA2BGR:
    case RGB2BGR:
    case BGR2RGB: return slice(x, 3, 2, -kToEnd, -1);
    default:
      if (conversion > MAX) refuse("the mode", conversion);
      require(dtype == DType::u8, "camera frames must be uint8, not {}", dtype);
      return from_frame(x, conversion);
  }
}

void cvt_color(Lowering& op) {
  const DType given = op.type(0).dtype;
  const DType wide = is_float(given) ? DType::f32 : given;
  const fb::ColorConversion conversion = op.param<fb::CvtColor>().conversion();
  op.emit(cast(convert_color(cast(op.input(0), wide), wide, conversion), given));
}

constexpr Rule kColorRules[] = {{"CvtColor", cvt_color}};

}  // namespace

Rules color_rules() { return selected_rules<"mge", kColorRules>(); }

}  // namespace wrenlite::formats::mge
