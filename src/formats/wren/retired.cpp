// Operators that earlier releases stored, and that src/ops no longer has. Each is a struct of its
// attributes as they were stored, and says what it is today. See docs/wren-format.md.

#include "formats/wren/retired.h"

#include "dnn/core/selection.h"
#include "ops/layers/unpool.h"

namespace wrenlite::formats::wren {
namespace {

struct SumPatches {
  Dims extents;
  ops::WindowSpec window;

  CurrentOperator today() const {
    return {ops::Col2Im{window},
            {Tensor::copy_of({{DType::i64, {extents.rank()}}, extents.begin()})}};
  }
};

/// model_needs reads files through here too, so a selection lists the `Successor`.
template <class Retired, Literal Successor>
CurrentOperator read_retired(Archive& reader) {
  require_selected<"operator", Successor>();
  Retired stored;
  transfer(reader, stored);
  return stored.today();
}

}  // namespace

CurrentOperator read_current_operator(Archive& reader, std::string_view name) {
  if (name == "SumPatches") return read_retired<SumPatches, "Col2Im">(reader);
  return {read_operator(reader, name)};
}

}  // namespace wrenlite::formats::wren
