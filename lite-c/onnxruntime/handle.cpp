#include "lite-c/onnxruntime/handle.h"

#include <array>
#include <mutex>
#include <unordered_set>

#include "dnn/core/process.h"

namespace wrenlite::ort {
namespace {

struct alignas(64) LiveObjects {
  platform::ProcessMutex mutex;
  std::unordered_set<const void*> addresses;
};

/// One of several, so that threads seldom meet.
LiveObjects& live_objects_near(const void* address) {
  constexpr size_t kShards = 31;
  static auto* const shards = new std::array<LiveObjects, kShards>;
  return (*shards)[reinterpret_cast<uintptr_t>(address) % kShards];
}

}  // namespace

Object::Object() {
  LiveObjects& live = live_objects_near(this);
  const std::lock_guard lock(live.mutex);
  live.addresses.insert(this);
}

Object::~Object() {
  LiveObjects& live = live_objects_near(this);
  const std::lock_guard lock(live.mutex);
  live.addresses.erase(this);
}

Object* Object::find(const void* handle, const std::type_info& type) {
  LiveObjects& live = live_objects_near(handle);
  const std::lock_guard lock(live.mutex);
  if (!live.addresses.contains(handle)) return nullptr;
  auto* object = static_cast<Object*>(const_cast<void*>(handle));
  return typeid(*object) == type ? object : nullptr;
}

void Object::release(const void* handle, const std::type_info& type) {
  if (handle == nullptr) return;
  const Object* object = find(handle, type);
  if (object != nullptr && object->is_callers_) delete object;
}

}  // namespace wrenlite::ort
