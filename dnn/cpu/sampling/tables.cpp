#include "dnn/cpu/sampling/tables.h"

#include <map>
#include <mutex>

#include "dnn/core/kernel_users.h"
#include "dnn/core/process.h"
#include "dnn/core/selection.h"
#include "dnn/cpu/kernels.h"

namespace wrenlite::dnn::cpu {
namespace {

/// Made on demand, so that a build for particular models can drop the whole class.
template <class Table>
const Table& table_over(const MicroKernels& micro) {
  static auto* const mutex = new platform::ProcessMutex;
  static auto* const tables = new std::map<const MicroKernels*, Table>;
  const std::lock_guard lock(*mutex);
  return tables->try_emplace(&micro, micro).first->second;
}

}  // namespace

const ImageKernels& TunedKernels::image() const {
  require_image_table_user();
  return table_over<TunedImageKernels>(micro_);
}

const MathKernels& TunedKernels::math() const {
  require_math_table_user();
  return table_over<TunedMathKernels>(micro_);
}

}  // namespace wrenlite::dnn::cpu
