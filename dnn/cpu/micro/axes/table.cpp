#include "dnn/core/axis_users.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/element_users.h"
#include "dnn/cpu/micro/axes/loops.h"

namespace wrenlite::dnn::cpu::WRENLITE_ISA {

constinit const AxisLoops kAxisLoops = {
    .reduce_double_rows = kHasTypedLoops ? reduce_double_rows : nullptr,
    .softmax_rows = kHasSoftmax ? softmax_rows : nullptr,
    .softmax_columns = kHasSoftmax ? softmax_columns : nullptr,
    .row_moments = kFusesGroupNorms ? row_moments : nullptr,
    .column_moments = kFusesGroupNorms ? column_moments : nullptr,
    .standardize = kFusesGroupNorms ? standardize : nullptr,
    .narrow_keys = kRanks ? &kNarrowKeyLoops : nullptr,
    .wide_keys = kRanks ? &kWideKeyLoops : nullptr,
};

}  // namespace wrenlite::dnn::cpu::WRENLITE_ISA
