/* In C and C++, whatever DEBUG is defined as, MegEngine's log levels have their values, and the
   host's conditionals their meaning. */
#if defined(DEBUG) && DEBUG + 0
#define WAS_TRUE
#endif
#ifdef DEBUG
#define WAS_DEFINED
#endif

#ifdef _WIN32
#include <windows.h>
#endif

#include <assert.h>

#include "lite-c/global_c.h"

#if defined(WAS_DEFINED) != defined(DEBUG)
#error "#ifdef DEBUG has changed"
#endif
#if defined(WAS_TRUE) && (!DEBUG || !(DEBUG) || !(DEBUG == 1) || !(DEBUG > 0))
#error "#if DEBUG has become false"
#endif
#if !defined(WAS_TRUE) && DEBUG
#error "#if DEBUG has become true"
#endif

int main(void) {
  LITE_set_log_level(DEBUG);
#ifdef __cplusplus
  LITE_set_log_level(LiteLogLevel::DEBUG);
#endif
  return LITE_set_log_level(ERROR);
}

/* In C++, GCC suggests parentheses when the redefined DEBUG is compared. */
#pragma GCC diagnostic ignored "-Wparentheses"
static_assert(DEBUG == 0 && 0 == DEBUG && INFO == 1 && WARN == 2 && ERROR == 3, "the values");
static_assert(DEBUG < INFO && INFO > DEBUG && INFO != DEBUG, "their order");
#ifdef __cplusplus
static_assert(LiteLogLevel::DEBUG == 0 && LiteLogLevel::ERROR == 3, "as MegEngine spells them");
#endif
#ifdef _WIN32
static_assert(RGN_ERROR == 0, "GDI's own");
#endif
