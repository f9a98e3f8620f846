#include "dnn/core/selection.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/micro/elements/loops.h"
#include "dnn/cpu/micro/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const ElementLoops kElementLoops = {
    .rare_unary = kHasRareFunctions ? rare_unary : nullptr,
    .rare_binary = kHasRareFunctions ? rare_binary : nullptr,
    .unary = kHasTypedLoops ? typed_unary : nullptr,
    .binary = kHasTypedLoops ? typed_binary : nullptr,
    .select = kHasTypedLoops ? select_elements : nullptr,
    .cast = kHasTypedLoops ? cast_elements : nullptr,
    .quantize = kHasTypedLoops ? quantize_elements : nullptr,
    .dequantize = kHasTypedLoops ? dequantize_elements : nullptr,
    .copy_rows = copy_rows,
    .fill_rows = fill_rows,
    .transpose = kHasShuffles ? transpose_elements : nullptr,
    .shuffle = kHasShuffles ? shuffle_elements : nullptr,
};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
