#include "dnn/core/kernel.h"

namespace wrenlite::dnn {

KernelFunction::KernelFunction(void* closure, void (*destroy)(void*), Call call)
    : closure_(closure, destroy, PoolAllocator<char>()), call_(call) {}

KernelFunction::KernelFunction(const KernelFunction&) noexcept = default;

KernelFunction::~KernelFunction() = default;

}  // namespace wrenlite::dnn
