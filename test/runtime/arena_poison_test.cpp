#if WRENLITE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>

#include <catch2/catch.hpp>

#include "dnn/reference/kernels.h"
#include "ops/expr.h"
#include "ops/operator_kit.h"
#include "runtime/session.h"

namespace wrenlite {
namespace {

struct Probe {
  static constexpr std::string_view name = "Probe";

  void infer(InferContext& context) const { context.set_output(0, context.input(0)); }

  dnn::Kernel bind(const BindContext& context) const {
    return {[count = context.input(0).shape.product()](const dnn::Frame& frame) {
      for (const float* operand :
           {frame.in<float>(0), static_cast<const float*>(frame.outputs[0])}) {
        CHECK(__asan_address_is_poisoned(operand + count - 1) == 0);
        CHECK(__asan_address_is_poisoned(operand + count) == 1);
      }
      std::fill_n(frame.out<float>(0), count, 7);
    }};
  }
};

}  // namespace

TEST_CASE("the sanitizer sees an overrun from one tensor of the arena into the next") {
  Builder builder;
  builder.output("y", -builder.add(Probe{}, {-builder.input("x")}));
  Session session(builder.finish_shared(), {.kernels = &dnn::reference_kernels()});
  const Tensor x = Tensor::of({16}, std::vector<float>(16));
  CHECK(session.run({x})[0].elements<float>()[0] == -7);
}

}  // namespace wrenlite
#endif
