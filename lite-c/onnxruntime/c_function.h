// Makes a C function of an entry in entries.h. Arguments are checked, and exceptions stop here.
#pragma once

#include <string_view>
#include <utility>

#include "lite-c/onnxruntime/status.h"

namespace wrenlite::ort {

/// How a parameter of type T is passed in C. `position` counts from 1.
template <class T>
struct Parameter {
  using Passed = T;
  static T from(T given, size_t) { return given; }
};

template <class T>
struct Parameter<T&> {
  using Passed = T*;
  static T& from(T* given, size_t position) {
    require(given != nullptr, "argument {} is null", position);
    return *given;
  }
};

template <Handled T>
struct Parameter<T&> {
  using Passed = const void*;
  static T& from(Passed given, size_t position) {
    return object_of<T>(given, "argument", position);
  }
};

template <Handled T>
struct Parameter<T*> {
  using Passed = const void*;
  static T* from(Passed given, size_t position) {
    return given != nullptr ? &Parameter<T&>::from(given, position) : nullptr;
  }
};

template <>
struct Parameter<std::string_view> {
  using Passed = const char*;
  static std::string_view from(Passed given, size_t position) {
    return &Parameter<const char&>::from(given, position);
  }
};

template <class T>
T passed_result(T result) {
  return result;
}

template <Handled T>
T* passed_result(std::unique_ptr<T> result) {
  return Object::give_to_caller(std::move(result));
}

template <size_t Entry, auto Function, class Signature = decltype(Function)>
struct CFunction;

template <size_t Entry, auto Function, class Result, class... Parameters>
struct CFunction<Entry, Function, Result (*)(Parameters...)> {
  template <class T>
  using Passed = typename Parameter<T>::Passed;

  /// For an entry that has no status to return. A failure gives zero.
  static auto direct(Passed<Parameters>... arguments) noexcept {
    try {
      return call(arguments...);
    } catch (...) {
      return Result();
    }
  }

  static constexpr auto with_status() {
    if constexpr (std::is_void_v<Result>) {
      return &without_result;
    } else {
      return &with_result<decltype(passed_result(std::declval<Result>()))>;
    }
  }

 private:
  static Result call(Passed<Parameters>... arguments) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return Function(Parameter<Parameters>::from(arguments, Index + 1)...);
    }
    (std::index_sequence_for<Parameters...>());
  }

  static Status* without_result(Passed<Parameters>... arguments) noexcept {
    try {
      call(arguments...);
      return nullptr;
    } catch (...) {
      return status_of_current_exception(Entry);
    }
  }

  template <class T>
  static Status* with_result(Passed<Parameters>... arguments, T* result) noexcept {
    try {
      T& place = Parameter<T&>::from(result, sizeof...(Parameters) + 1);
      place = passed_result(call(arguments...));
      return nullptr;
    } catch (...) {
      return status_of_current_exception(Entry);
    }
  }
};

}  // namespace wrenlite::ort
