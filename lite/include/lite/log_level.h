/* MegEngine's log levels, two of whose names are also common macros. */
#ifndef WRENLITE_LOG_LEVEL_H
#define WRENLITE_LOG_LEVEL_H

/* windows.h defines ERROR for GDI's regions, which have RGN_ERROR for the same purpose. */
#if defined(_WIN32) && defined(ERROR)
#undef ERROR
#undef RGN_ERROR
#define RGN_ERROR 0
#endif

#ifdef DEBUG
#if DEBUG + 0
#define WRENLITE_HOST_DEBUG 1
#else
#define WRENLITE_HOST_DEBUG 0
#endif
#undef DEBUG
#endif

/* A C caller can pass any value, which C++ may read only if the enumeration has a fixed type. */
#ifdef __cplusplus
#define WRENLITE_ENUM_BASE : unsigned
#else
#define WRENLITE_ENUM_BASE
#endif

typedef enum WRENLITE_ENUM_BASE {
  DEBUG = 0,
  INFO = 1,
  WARN = 2,
  ERROR = 3,
  /* For files that include windows.h after this header. */
  LITE_LOG_ERROR = ERROR
} LiteLogLevel;

/* The host's DEBUG comes back as an expression that is the enumerator in code, and keeps its truth
 * in #if, where every name counts as 0. */
#if defined(WRENLITE_HOST_DEBUG) && !WRENLITE_HOST_DEBUG
#define DEBUG DEBUG
#elif defined(WRENLITE_HOST_DEBUG) && !defined(__cplusplus)
#define DEBUG (!INFO)
#elif defined(WRENLITE_HOST_DEBUG)
/* It has no parentheses, so that LiteLogLevel::DEBUG works. */
#define DEBUG DEBUG <= WRENLITE_UNCHANGED
extern "C++" {
enum WrenliteUnchanged { WRENLITE_UNCHANGED };
template <class T>
constexpr T operator<=(T&& value, WrenliteUnchanged) {
  return static_cast<T&&>(value);
}
}
#endif

#endif
