// A handle is the address of an Object. All that are alive are listed, so that a stale or foreign
// handle is found out without being read.
#pragma once

#include <concepts>
#include <memory>
#include <typeinfo>

#include "dnn/core/error.h"

namespace wrenlite::ort {

class Object {
 public:
  Object();
  Object(const Object&) : Object() {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): an object keeps its identity.
  Object& operator=(const Object&) { return *this; }
  virtual ~Object();

  /// Null unless an object of this type is alive at that address.
  static Object* find(const void* handle, const std::type_info& type);
  /// Deletes it if it is alive and the caller's. Releasing anything else does nothing.
  static void release(const void* handle, const std::type_info& type);

  template <std::derived_from<Object> T>
  static T* give_to_caller(std::unique_ptr<T> object) {
    object->is_callers_ = true;
    return object.release();
  }

 private:
  bool is_callers_ = false;
};

template <class T>
concept Handled = std::derived_from<T, Object>;

/// `what` and `index` say where the handle was given, as in "argument" 2.
template <Handled T>
T& object_of(const void* handle, const char* what, size_t index) {
  Object* found = Object::find(handle, typeid(T));
  require(found != nullptr, "{} {} is {}", what, index,
          handle == nullptr ? "null" : "released, or no handle of the right type");
  return static_cast<T&>(*found);
}

}  // namespace wrenlite::ort
