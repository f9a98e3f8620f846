#pragma once

#include <string>
#include <string_view>

#include "test/fuzz/dice.h"

/// Each of these returns a changed model that its reader can still take apart, so that the change
/// reaches the operators. It may take parts from the `donor`, a model in the same format. An
/// exception says that one of the two is too damaged for this.
namespace wrenlite::fuzz {

std::string mutate_onnx(std::string_view model, std::string_view donor, Dice& dice);
std::string mutate_mge(std::string_view model, std::string_view donor, Dice& dice);
/// Takes models in any format, and returns a .wren file.
std::string mutate_graph(std::string_view model, std::string_view donor, Dice& dice);

/// libFuzzer's own mutations.
std::string mutate_bytes(std::string bytes);

}  // namespace wrenlite::fuzz
