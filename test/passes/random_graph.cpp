#include "test/passes/random_graph.h"

#include <cmath>

#include "ops/expr.h"
#include "ops/layers/conv.h"
#include "ops/layers/layer_norm.h"
#include "ops/layers/normalization.h"
#include "ops/layers/pool.h"
#include "ops/shape/depth_to_space.h"
#include "ops/shape/reshape.h"

namespace wrenlite::test {
namespace {

struct Image {
  Var var;
  int64_t channels = 0;
  /// Images of one level have the same height and width.
  int level = 0;
};

class Generator {
 public:
  Generator(Random& random, int64_t channels)
      : random_(random), images_{{b_.input("x"), channels}} {}

  Graph generate() {
    for (int64_t n = random_.between(2, 14); n > 0; --n) {
      const Image x = random_.one_in(4) ? any_image() : images_.back();
      images_.push_back(random_block(x));
    }
    b_.output("last", images_.back().var);
    if (random_.one_in(3)) b_.output("head", head(any_image()));
    for (int64_t n = random_.between(0, 2); n > 0; --n) b_.output("inner", any_image().var);
    return b_.finish();
  }

 private:
  Image random_block(const Image& x) {
    switch (random_.between(0, 20)) {
      case 0: return conv(x, random_.extent(40), random_.pick({1, 3}), random_.pick({1, 1, 2}), 1);
      case 1: return activate(conv(x, random_.extent(40), 1, 1, 1));
      case 2: return depthwise(x);
      case 3: return inverted_residual(x);
      case 4: return batch_norm(conv(x, x.channels, 3, 1, 1));
      case 5: return activate(x);
      case 6: return with_constant(random_.one_in(2) ? x : conv(x, x.channels, 1, 1, 1));
      case 7: return add_residual(x);
      case 8: return join(x);
      case 9: return slice_channels(x);
      case 10: return shuffle(join(x));
      case 11: return pool(x);
      case 12: return squeeze_and_excite(x);
      case 13: return token_mixer(x);
      case 14: return attention(x);
      case 15: return heads(x);
      case 16: return group_norm(random_.one_in(2) ? x : conv(x, random_.extent(40), 1, 1, 1));
      case 17: return activate(like(x, group_norm(x).var + x.var));
      case 18: return pixel_shuffle(x);
      case 19: return normalize_image(x);
      default: return like(x, softmax(x.var, random_.between(1, 3)));
    }
  }

  Image any_image() { return images_[random_.between(0, std::ssize(images_) - 1)]; }

  Image partner(const Image& x) {
    const Image other = any_image();
    return other.level == x.level ? other : x;
  }

  static Image like(const Image& x, Var var) { return {var, x.channels, x.level}; }
  Var weights(const Shape& shape, int64_t terms) {
    return b_.constant(random_.floats(shape, std::sqrt(3.0F / terms)));
  }

  /// Now and then, makes a value inside a block available to later ones.
  Image expose(const Image& x) {
    if (random_.one_in(8)) images_.push_back(x);
    return x;
  }

  Image conv(const Image& x, int64_t channels, int64_t kernel, int64_t stride, int64_t groups) {
    const ops::Conv op{
        .window = {.strides = {stride, stride}, .auto_pad = ops::AutoPad::same_lower},
        .groups = groups};
    const Var filter = weights({channels, x.channels / groups, kernel, kernel},
                               x.channels / groups * kernel * kernel);
    const Var bias = random_.one_in(3) ? Var() : weights({channels}, 9);
    return expose(
        {b_.add(op, {x.var, filter, bias}), channels, x.level + static_cast<int>(stride) - 1});
  }

  Image depthwise(const Image& x) {
    const int64_t kernel = random_.pick({3, 5});
    return conv(x, x.channels, kernel, random_.pick({1, 1, 2}), x.channels);
  }

  Image inverted_residual(const Image& x) {
    const Image wide =
        activate(depthwise(activate(conv(x, random_.extent(90), random_.pick({1, 1, 3}), 1, 1))));
    const Image y = conv(wide, x.channels, 1, 1, 1);
    return y.level == x.level && random_.one_in(2) ? like(y, y.var + x.var) : y;
  }

  Image batch_norm(const Image& x) {
    const auto parameter = [&] { return weights({x.channels}, 9); };
    return like(x, b_.add(ops::BatchNorm{0.25F},
                          {x.var, parameter(), parameter(), parameter(), parameter() + 1.0}));
  }

  Image activate(const Image& image) {
    const Var x = image.var;
    const auto clip = [](Var v, double low, double high) {
      return binary(BinaryFunction::min, binary(BinaryFunction::max, v, scalar_like(v, low)),
                    scalar_like(v, high));
    };
    const bool is_near_miss = random_.one_in(4);
    const Var gate = is_near_miss ? -x : x;
    switch (random_.between(0, 7)) {
      case 0: return like(image, x * unary(UnaryFunction::sigmoid, gate));
      case 1: return like(image, x * clip(gate + 3.0, 0, 6) / 6.0);
      case 2: return like(image, clip(x + 3.0, 0, 6) * (is_near_miss ? 0.2 : 1.0 / 6));
      case 3:
        return like(image, x * 0.5 * (unary(UnaryFunction::erf, gate / std::sqrt(2.0)) + 1.0));
      case 4:
        return like(
            image,
            (unary(UnaryFunction::tanh, (x + gate * x * x * 0.044715) * 0.7978845608) + 1.0) * x *
                0.5);
      case 5: return like(image, is_near_miss ? clip(clip(x, -1, 0.5), 0.75, 2) : clip(x, 0, 1.5));
      default: return expose(like(image, unary(UnaryFunction::relu, x)));
    }
  }

  Image with_constant(const Image& x) {
    const Var constant =
        weights(random_.pick<Shape>({{}, {x.channels, 1, 1}, {1, x.channels, 1, 1}}), 9) + 1.5;
    const auto function = random_.pick(
        {BinaryFunction::add, BinaryFunction::sub, BinaryFunction::mul, BinaryFunction::div});
    if (function != BinaryFunction::div && random_.one_in(2))
      return like(x, binary(function, constant, x.var));
    return like(x, binary(function, x.var, constant));
  }

  Image add_residual(const Image& x) {
    const Image other = partner(x);
    const Var y = conv(x, other.channels, random_.pick({1, 3}), 1, 1).var;
    return activate(like(other, random_.one_in(2) ? y + other.var : other.var + y));
  }

  Image join(const Image& x) {
    const Image other = random_.one_in(2) ? partner(x) : conv(x, x.channels, 1, 1, 1);
    return {concat({x.var, other.var}, 1), x.channels + other.channels, x.level};
  }

  Image heads(const Image& x) {
    const Image first = activate(conv(x, random_.between(1, 17), 1, 1, 1));
    const Image second = conv(x, random_.between(1, 17), random_.pick({1, 1, 3}), 1, 1);
    return {concat({second.var, first.var}, 1), first.channels + second.channels, x.level};
  }

  Image slice_channels(const Image& x) {
    if (random_.one_in(4)) return like(x, slice(x.var, random_.between(1, 3), -1, INT64_MIN, -1));
    const int64_t begin = random_.between(0, x.channels - 1);
    const int64_t end = random_.between(begin + 1, x.channels);
    return {slice(x.var, 1, begin, end), end - begin, x.level};
  }

  Var reshape_keeping_batch(Var x, const Shape& shape) {
    return b_.add(ops::Reshape{true}, {x, ints(b_, shape)});
  }
  Image restore(const Image& x, Var flat) {
    return like(x, b_.add(ops::Reshape{}, {flat, shape_of(x.var)}));
  }

  Image shuffle(const Image& x) {
    const int64_t groups = x.channels % 2 == 0 ? 2 : x.channels % 3 == 0 ? 3 : 1;
    return restore(x, transpose(reshape_keeping_batch(x.var, {0, groups, x.channels / groups, -1}),
                                {0, 2, 1, 3}));
  }

  /// As one operator, or as PyTorch exports it.
  Image group_norm(const Image& x) {
    int64_t groups = random_.between(1, x.channels);
    while (x.channels % groups != 0) ++groups;
    const auto add = [&](int64_t count, Var image, int64_t size) {
      return b_.add(ops::GroupNorm{count, 0.25F}, {image, weights({size}, 3), weights({size}, 9)});
    };
    if (random_.one_in(2)) return like(x, add(groups, x.var, x.channels));
    const Var grouped = reshape_keeping_batch(x.var, {0, groups, -1});
    return with_constant(with_constant(expose(restore(x, add(0, grouped, groups)))));
  }

  Image pixel_shuffle(const Image& x) {
    const int64_t channels = random_.pick({1, 3, 8, 11});
    Image y = conv(x, 4 * channels, random_.pick({1, 3}), 2, 1);
    if (random_.one_in(2)) y = random_.one_in(2) ? activate(y) : with_constant(y);
    const Var shuffled = b_.add(ops::DepthToSpace{2, !random_.one_in(4)}, {y.var});
    // Its size is that of no other image.
    y = expose({shuffled, channels, 100 * static_cast<int>(images_.size())});
    return random_.one_in(2) ? activate(y) : with_constant(y);
  }

  Image pool(const Image& x) {
    const int64_t stride = random_.pick({1, 2});
    const ops::Pool op{random_.pick({dnn::PoolMode::max, dnn::PoolMode::average}),
                       {3, 3},
                       {.strides = {stride, stride}, .auto_pad = ops::AutoPad::same_upper}};
    return {b_.add(op, {x.var}), x.channels, x.level + static_cast<int>(stride) - 1};
  }

  Image squeeze_and_excite(const Image& x) {
    const Var means = reduce(Reduction::mean, x.var, {2, 3});
    const Var gate =
        b_.add(ops::Conv{}, {means, weights({x.channels, x.channels, 1, 1}, x.channels)});
    return conv(expose(like(x, x.var * unary(UnaryFunction::sigmoid, gate))), random_.extent(40), 1,
                1, 1);
  }

  Var to_tokens(const Image& x) {
    return transpose(reshape_keeping_batch(x.var, {0, x.channels, -1}), {0, 2, 1});
  }
  Image from_tokens(const Image& x, Var tokens) { return restore(x, transpose(tokens, {0, 2, 1})); }
  Var linear(Var x, int64_t inputs, int64_t outputs) {
    return matmul(x, weights({inputs, outputs}, inputs)) + weights({outputs}, 9);
  }

  Var normalize(Var x, const Dims& axes, const Shape& per_channel) {
    const auto centre = [&] {
      return random_.one_in(5) ? x : x - reduce(Reduction::mean, x, axes);
    };
    const Var centred = centre();
    const Var squares =
        binary(BinaryFunction::pow, random_.one_in(2) ? centred : centre(), scalar_like(x, 2));
    const Var deviation = unary(UnaryFunction::sqrt, reduce(Reduction::mean, squares, axes) + 0.1);
    Var normal = random_.one_in(2) ? centred / deviation
                                   : unary(UnaryFunction::reciprocal, deviation) * centred;
    for (int64_t n = random_.between(0, 3); n > 0; --n) {
      normal = binary(random_.pick({BinaryFunction::mul, BinaryFunction::add}), normal,
                      weights(per_channel, 3));
    }
    return normal;
  }

  Image normalize_image(const Image& x) {
    const Dims axes = random_.pick<Dims>({{1}, {2, 3}, {-2, -1}, {1, 2}});
    return like(x, normalize(x.var, axes, {x.channels, 1, 1}));
  }

  Var mix_channels(Var tokens, int64_t channels) {
    const Dims axes = {random_.one_in(4) ? 1 : -1};
    return linear(normalize(tokens, axes, {channels}), channels, channels) + tokens;
  }
  Image token_mixer(const Image& x) {
    return from_tokens(x, mix_channels(to_tokens(x), x.channels));
  }

  /// Reads one token, or two different ones, after operators that work on each token alone.
  Var head(const Image& x) {
    const Var tokens = mix_channels(to_tokens(x), x.channels);
    const Var gated = tokens * unary(UnaryFunction::tanh, linear(tokens, x.channels, x.channels));
    const auto one_of = [&](Var all) {
      return random_.one_in(2) ? slice(all, 1, 0, 1) : slice(all, -2, -1, INT64_MAX);
    };
    return random_.one_in(2) ? one_of(gated) : one_of(gated) - one_of(tokens);
  }

  Var any_softmax(Var x, int64_t axis) {
    if (random_.one_in(2)) return softmax(x, axis);
    const Var powers =
        unary(UnaryFunction::exp, x - reduce(Reduction::max, x, {random_.one_in(5) ? 1 : axis}));
    return powers / reduce(Reduction::sum, powers, {axis});
  }

  Image attention(const Image& x) {
    const Var tokens = to_tokens(x);
    const int64_t heads = random_.between(1, 3);
    const int64_t width = random_.extent(20);
    const auto project = [&](const Dims& order) {
      return transpose(
          reshape_keeping_batch(linear(tokens, x.channels, heads * width), {0, 0, heads, width}),
          order);
    };
    const Var queries = project({0, 2, 1, 3});
    Var scores = matmul(random_.one_in(2) ? queries : queries * 0.5, project({0, 2, 3, 1}));
    if (random_.one_in(2)) scores = scores / random_.pick({4.0, -4.0});
    if (random_.one_in(2))
      scores = scores +
               unsqueeze(reduce(Reduction::max, tokens, {2}, false), {1, random_.between(2, 3)});
    Var shares = any_softmax(scores, random_.one_in(5) ? 2 : 3);
    if (random_.one_in(3))
      shares =
          where(binary(BinaryFunction::not_equal, shares, shares), scalar_like(shares, 0), shares);
    const Var mixed = transpose(matmul(shares, project({0, 2, 1, 3})), {0, 2, 1, 3});
    return from_tokens(x,
                       linear(reshape_keeping_batch(mixed, {0, 0, -1}), heads * width, x.channels));
  }

  Random& random_;
  Builder b_;
  std::vector<Image> images_;
};

}  // namespace

Graph random_graph(Random& random, int64_t channels) {
  return Generator(random, channels).generate();
}

}  // namespace wrenlite::test
