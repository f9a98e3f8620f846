// A new operator needs a line here. Give its attributes values that differ from their defaults and
// from each other.

#include "test/wren/samples.h"

#include <bit>
#include <cstring>

#include "graph/infer_context.h"
#include "ops/control/control_flow.h"
#include "ops/expr.h"
#include "ops/gradients/backpropagate.h"
#include "ops/operator_list.h"
#include "test/support/random.h"

namespace wrenlite::test {
namespace {

using namespace ops;
using dnn::PoolMode;

const WindowSpec kWindow{{2, 1}, {1, 2}, {1, 0}, {0, 1}};
const WindowSpec kStrided{{2, 1}, {}, {1, 0}, {1, 0}};
const Activation kLeaky{UnaryFunction::leaky_relu, 0.25F};

/// Gives its last attribute.
struct Recite final : CustomDefinition {
  Recite() : CustomDefinition("test.Recite") {}

  void infer(const Custom& node, InferContext& context) const override {
    context.set_output(0, node.attributes.back().numbers.value().type());
  }
  dnn::Kernel bind(const Custom& node, const BindContext&) const override {
    return {[numbers = node.attributes.back().numbers.value()](const dnn::Frame& frame) {
      std::memcpy(frame.outputs[0], numbers.data(), numbers.type().bytes());
    }};
  }
};

class Samples {
 public:
  Graph build() {
    elementwise();
    shapes();
    indexing();
    along_axes();
    convolutions();
    images();
    warps_and_regions();
    layers();
    linear_algebra();
    sequences();
    control_flow();
    custom();
    return b_.finish();
  }

 private:
  std::vector<Var> add(const Operator& op, const std::vector<Var>& inputs, size_t count = 1) {
    std::vector<Var> outputs = b_.add(op, inputs, count);
    for (const Var output : outputs) b_.output(std::string(op.name()), output);
    return outputs;
  }

  /// From -1 to 1.
  Var data(const Shape& shape) { return b_.constant(random_.floats(shape)) * scale_; }
  Var positive(const Shape& shape) { return data(shape) + 1.5; }
  Var bytes(const Shape& shape) { return cast(data(shape) * 100, DType::i8); }
  Var image() { return data({1, 4, 5, 4}); }
  Var list(const Dims& values) { return ints(b_, values); }
  Var number(int64_t value) { return b_.constant(Tensor::scalar(value)); }
  Var real(float value) { return b_.constant(Tensor::scalar(value)); }
  Var table(const Shape& shape, const std::vector<int64_t>& values) {
    return b_.constant(Tensor::of(shape, values));
  }
  Var reals(const Shape& shape, const std::vector<float>& values) {
    return b_.constant(Tensor::of(shape, values));
  }

  void elementwise() {
    add(Unary{{UnaryFunction::hard_swish, 0.3F, 0.6F}}, {data({5})});
    add(Binary{BinaryFunction::atan2}, {data({2, 1}), data({3})});
    add(Where{}, {cast(list({1, 0, 1}), DType::boolean), data({3}), data({})});
    add(Cast{DType::i16}, {bytes({3})});
    add(CastLike{}, {list({1, 2}), scale_});
    add(Clip{}, {data({6}), real(-0.2F), real(0.4F)});
    add(ToFloat{}, {bytes({2})});
    add(Power{}, {data({3}), number(3)});
    add(BitCast{DType::u8}, {bytes({3})});
    add(InverseErf{true}, {data({3}) + 1});
    add(AssertWithin{2}, {data({2}), scale_});
    add(CheckNonFinite{3}, {data({2}), data({3})}, 3);
    const Var zero_point = cast(list({1, -2}), DType::i8);
    add(Quantize{0, 2, dnn::Ties::away_from_zero},
        {reals({4}, {0.25F, -0.75F, 1.25F, 9}), reals({2}, {0.5F, 0.5F}), zero_point});
    add(Dequantize{0, 2}, {bytes({4}), positive({2}), zero_point});
    add(DynamicQuantize{}, {data({4})}, 3);
    add(Dropout{0.25F, 7}, {data({12})}, 2);
    add(DropoutBackward{0.25F}, {data({3}), list({1, 0, 1})});
    add(ops::Random{true, 5}, {list({4})});
    add(RandomDraw{RandomDraw::Distribution::permutation, 5}, {list({6})});
  }

  void shapes() {
    add(Reshape{true}, {data({2, 3}), list({0, 1, -1})});
    add(Squeeze{}, {data({2, 1}), list({1})});
    add(Unsqueeze{}, {data({2}), list({0})});
    add(Flatten{2}, {data({2, 1, 3})});
    add(ShapeOf{}, {data({2, 3})});
    add(Transpose{{1, 2, 0}}, {data({2, 3, 2})});
    add(MoveFirstAxis{1}, {data({2, 3, 2})});
    add(Slice{}, {data({6}), list({5}), list({0}), {}, list({-2})});
    add(Expand{}, {data({2, 1}), list({3})});
    add(Split{1}, {data({2, 3})}, 2);
    add(Copy{}, {data({2})});
    add(Concat{1}, {data({2, 1}), data({2, 2})});
    add(Tile{}, {data({2}), list({2})});
    add(Pad{PadMode::reflect}, {data({3}), list({2, 1})});
    add(CenterCropPad{{1}}, {data({2, 3}), list({5})});
    add(DepthToSpace{2, true, false}, {data({1, 8, 1, 2})});
    add(UnpackChannels{}, add(PackChannels{2}, {data({1, 4, 1, 2})}));
    add(UnpackFilter{FilterBlocks::inputs_then_outputs}, {data({1, 1, 1, 2, 4, 4})});
    add(Range{}, {real(1), real(3), real(0.5F)});
  }

  void indexing() {
    const Var indices = table({2, 1}, {2, 0});
    add(Gather{1}, {data({2, 3}), indices});
    add(GatherElements{1}, {data({2, 3}), indices});
    add(GatherND{1}, {data({2, 3}), indices});
    add(ScatterElements{1, Combine::mul}, {data({2, 3}), indices, data({2, 1})});
    add(ScatterND{Combine::max}, {data({3, 2}), indices, data({2, 2})});
    add(Subscript{{{0, true, false, true}, {1, false, false, false, true}}},
        {data({4, 3}), list({1}), list({2}), list({2, 0})});
    add(SubscriptUpdate{{{{1, false, false, false, true}}, true}, true},
        {data({2, 3}), data({2}), list({1})});
    add(Resample{1}, {data({2, 3}), indices, reals({2, 1}, {0.5F, 2})});
    add(OneHot{0}, {list({1, 2}), number(3), data({2})});
    add(NonZero{}, {list({0, 3, 4})});
    add(CondTake{Comparison::equal, 0.25F, 0.5F}, {data({8}), data({8})}, 2);
    add(Unique{1, false}, {table({1, 4}, {3, 1, 3, 2})}, 3);
  }

  void along_axes() {
    const Var ties = reals({2, 3}, {1, 0, 0, 2, 2, 1}) * scale_;
    add(Reduce{Reduction::product, false}, {data({2, 3}), list({1})});
    add(ReduceToShape{Reduction::min}, {data({2, 3}), list({3})});
    add(Softmax{0, true}, {data({3, 2})});
    add(CumSum{true, false}, {data({4}), number(0)});
    add(CumProd{false, true}, {data({4}), number(0)});
    add(ArgExtreme{1, false, true, true, false}, {ties});
    add(TopK{1, false, true}, {ties, list({2})}, 2);
    add(SignedTopK{true}, {ties, list({-2})});
    const std::vector<Var> sorted = add(Argsort{0, true}, {ties}, 2);
    add(ArgsortBackward{0}, {data({2, 3}), sorted[1], ties});
    add(Dft{false, true}, {data({6, 1}), {}, number(0)});
    add(ComplexFft{true}, {cast(data({3, 2}), DType::f64)});
    add(MelFilters{}, {number(2), number(16), number(8000), real(0), real(4000)});
  }

  void convolutions() {
    add(Conv{kWindow, 2, kLeaky}, {image(), data({2, 2, 2, 2}), data({2})});
    add(ConvTranspose{kWindow, 2, kLeaky, {1, 0}}, {image(), data({4, 1, 2, 2})});
    add(Conv{{.auto_pad = AutoPad::same_lower}}, {data({1, 1, 3}), data({1, 1, 2})});
    const Var stacked = data({2, 1, 2, 2, 2});
    const Var y = add(StackedConv{kStrided}, {image(), stacked})[0];
    add(StackedConvBackwardData{kStrided}, {y, stacked});
    add(StackedConvBackwardFilter{kStrided}, {image(), y, stacked});
    const Local local{kStrided, true};
    const Var filter = data({3, 3, 4, 2, 2, 2});
    add(local, {image(), filter});
    add(LocalBackwardData{local}, {filter, y, image()});
    add(LocalBackwardFilter{local}, {image(), y, filter});
    add(DeformConv{kStrided, 1, 2}, {image(), data({1, 4, 2, 2}), data({1, 16, 3, 3})});
    add(StackedDeformConv{kStrided}, {image(), stacked, data({1, 8, 3, 3}), data({1, 4, 3, 3})});
    const auto labels = [&](const Shape& shape) { return cast(positive(shape), DType::i32); };
    add(LabelledConv{kStrided}, {image(), stacked, labels({1, 5, 4}), labels({1, 3, 3})});
    const Var patches = add(Patches{{2, 3}, kStrided}, {data({1, 1, 3, 3})})[0];
    add(Col2Im{kStrided}, {patches, list({3, 3})});
    add(IntegerConv{kWindow, 2}, {bytes({1, 2, 3, 3}), bytes({2, 1, 2, 2}), bytes({})});
    add(Col2Im{{{2, 1}}}, {data({1, 4, 4}), list({4, 3}), list({2, 2})});
  }

  void images() {
    add(Pool{PoolMode::average_with_padding, {3, 2}, kWindow, true}, {image()});
    add(GlobalPool{Reduction::max}, {image()});
    add(UniformPool{PoolMode::average}, {image(), list({2, 3})});
    const WindowSpec halving{{2, 2}};
    add(MaxPoolIndices{{2, 2}, halving, true, false}, {image()});
    add(MaxUnpool{{2, 2}, halving}, {data({1, 1, 1, 2}), table({1, 1, 1, 2}, {4, 3})});
    add(Resize{Interpolation::cubic,
               Resize::Coordinates::asymmetric,
               Resize::Rounding::up,
               Resize::Aspect::not_smaller,
               {2, 3},
               -0.5F,
               true,
               false,
               2},
        {data({1, 1, 3, 4}), {}, {}, list({4, 4})});
    const Var points = add(AffineGrid{true}, {data({1, 2, 3}), list({1, 1, 2, 2})})[0];
    add(GridSample{Interpolation::cubic, GridSample::Coordinates::corners,
                   GridSample::Border::reflect},
        {image(), points});
    add(RoiAlign{RoiAlign::Pooling::max, 2, 1, 3, 4, 0.5F, 0.25F, 3, false},
        {image(), reals({1, 4}, {1, 0, 5, 7}), list({0})});
    add(NonMaxSuppression{true}, {positive({1, 4, 4}), data({1, 1, 4}), number(3), real(0.3F)});
  }

  void warps_and_regions() {
    add(OpticalFlow{FlowEffort::high}, {cast(positive({1, 2, 12, 16, 4}) * 100, DType::u8)});
    add(Remap{{SampleFilter::cubic, ImageBorder::wrap}}, {image(), data({1, 2, 2, 2}) * 4});
    add(Warp{{SampleFilter::linear, ImageBorder::constant, 3}, true},
        {data({1, 1, 4, 4}), reals({1, 2, 3}, {1.1F, 0.2F, -1, 0.3F, 0.9F, 0.6F}), list({2, 3})});
    const Var region = reals({1, 5}, {0, 1, 0, 6, 8});
    add(RegionPool{true, 0.5F}, {image(), region, list({2, 1})});
    add(DeformableRegionPool{0.5F, 0.1F, {2, 2}, 3}, {image(), region, data({1, 2, 2, 2})});
    add(Correlation{1, 2, 3, 1, 4, false}, {data({1, 2, 3, 3}), data({1, 2, 3, 3})});
    add(NmsKeep{0.4F, 3}, {reals({1, 3, 4}, {0, 0, 4, 4, 0, 1, 4, 4, 3, 3, 6, 6}) * scale_}, 2);
  }

  void linear_algebra() {
    const Var matrix = reals({2, 2}, {3, 1, -1, 2}) * scale_;
    add(MatrixInverse{}, {matrix});
    b_.output("Svd", b_.add(Svd{}, {matrix}, 3)[1]);  // the vectors' signs are arbitrary
    add(Diagonal{1}, {data({3, 3})});
    add(CrossProduct{0, 1, 0}, {data({3, 2}), data({2, 3})});
  }

  void layers() {
    add(MatMul{true, false, kLeaky}, {data({3, 2}), data({3, 4}), data({4})});
    add(IntegerMatMul{}, {bytes({2, 3}), bytes({3, 2}), bytes({})});
    const Var codes = cast(positive({1, 2, 16}) * 1e9, DType::u32);
    add(UnpackBits{2, true, {2, 3}, 1}, {cast(positive({2}) * 100, DType::u8)});
    add(WeightOnlyMatMul{{8, 7, 3, 4}, kLeaky},
        {data({2, 7}), codes, data({3}), {}, data({1, 2, 16})});
    add(WeightOnlyGather{{4, 9, 5, 16}}, {list({4, -2}), codes, data({1, 1, 16})});
    add(Einsum{"ij,kj->ki"}, {data({2, 3}), data({4, 3})});
    add(Determinant{}, {data({3, 3})});
    add(OneVsOne{}, {data({2, 3, 2}), data({3}), data({3}), data({3})}, 2);
    // One split on feature 1, and two leaves, of which the second has two weights.
    const auto pairs = [&](const Dims& words) { return reshape(list(words), {-1, 2}); };
    const auto bits = [](double x) { return std::bit_cast<int64_t>(x); };
    constexpr int64_t kHigh = int64_t{1} << 32;
    add(Forest{1, 2, dnn::TreeAggregate::max, true},
        {data({4, 2}), pairs({0, 0, 1, kHigh, INT64_MIN, 1}), reshape(list({1}), {1, 1}),
         pairs({bits(0.5), 0, bits(2), kHigh, bits(3), 1})});
    add(Normalize{1, 0.1F, false}, {data({1, 2, 3}), data({6})});
    add(LayerNorm{1, 0.1F, true}, {data({1, 2, 3}), data({3}), data({1})}, 3);
    add(GroupNorm{2, 0.1F}, {data({1, 4, 2})});
    add(BatchNorm{0.1F}, {data({2, 2}), data({2}), data({2}), data({2}), positive({2})});
    add(LocalResponseNorm{3, 0.5F, 0.6F, 2}, {data({1, 4, 1, 2})});
    const dnn::CellSpec cell{dnn::Cell::lstm,
                             {UnaryFunction::hard_sigmoid, 0.2F, 0.5F},
                             kLeaky,
                             {UnaryFunction::sigmoid},
                             0.8F,
                             false,
                             true};
    add(Recurrent{cell, true}, {data({3, 1, 8}), data({8, 2})}, 3);
    add(Attention{2, 1, 0.7F, 3, true, 1, 4, false, Attention::Stage::probabilities},
        {data({1, 2, 4}), data({1, 2, 2}), data({1, 2, 2})}, 4);
    add(RotaryEmbedding{1, 4, true}, {data({1, 2, 6}), data({1, 2, 2}), data({1, 2, 2})});
    add(GroupQueryAttention{2, 1, 0.7F, 3, 1, true},
        {data({1, 2, 8}),
         {},
         {},
         data({1, 1, 3, 2}),
         data({1, 1, 3, 2}),
         list({4}),
         list({5}),
         data({6, 1}),
         data({6, 1})},
        3);
    add(MultiHeadAttention{2, 0.7F, -2, true},
        {data({1, 2, 4}), data({1, 3, 4}), data({1, 3, 4}), data({12}), list({1})}, 3);
    add(CacheUpdate{1, true}, {data({1, 3, 1, 1}), data({1, 2, 1, 1}), list({2})});
  }

  void sequences() {
    const std::vector<Var> made = add(MakeSequence{}, {data({2}), data({3})}, 2);
    const std::vector<Var> edited =
        add(EditSequence{}, {made[0], made[1], number(1), data({1})}, 2);
    add(SequenceAt{}, {edited[0], edited[1], number(-1)});
    add(JoinSequence{1, true}, add(SplitToSequence{0, false}, {data({2, 3})}, 2));
  }

  void control_flow() {
    LoopBuilder loop(b_);
    const Var h = loop.state(data({2}));
    const Var factor = loop.fixed(data({2}));
    const Var next = if_else(
        loop.counter(), {h, factor}, [](auto& in) { return std::vector{in[0] * in[1]}; },
        [](auto& in) { return std::vector{-in[0]}; })[0];
    loop.assign(h, next);
    for (const Record what : {Record::sum, Record::all, Record::last}) loop.record(next, what);
    loop.limit(number(3));
    const std::vector<Var> records = loop.finish().records;
    for (const Var value : records) b_.output("Loop", value);
    b_.output("Backward", gradients(records[0], {scale_})[0]);

    Builder body;
    const Var state = body.input("state");
    const Var sum = state + body.input("slice");
    body.output("state", sum);
    body.output("stacked", sum);
    const Subgraph adding = body.finish_shared();
    add(Scan{adding, 1, {{1, true}}, {{-1, false}}}, {data({2}), data({2, 3})}, 2);
    add(If{adding, adding}, {number(1), data({2}), data({2})}, 2);
  }

  void custom() {
    using Kind = Custom::Attribute::Kind;
    const auto recite = std::make_shared<Recite>();
    set_custom_definition(recite->name(), recite);
    add(Custom{recite,
               2,
               {{"words", Kind::texts, {}, {"a", "b"}}, {"x", Kind::reals, random_.floats({3})}}},
        {scale_});
  }

  Builder b_;
  Var scale_ = b_.input("scale", {DType::f32, Shape()});
  test::Random random_{1};
};

}  // namespace

Graph every_operator() { return Samples().build(); }

}  // namespace wrenlite::test
