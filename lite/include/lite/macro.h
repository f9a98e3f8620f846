#ifndef WRENLITE_MACRO_H
#define WRENLITE_MACRO_H

/* On Windows, a program that links the static library defines WRENLITE_STATIC. */
#if !defined(_WIN32)
#define LITE_API __attribute__((visibility("default")))
#elif defined(WRENLITE_EXPORTS)
#define LITE_API __declspec(dllexport)
#elif defined(WRENLITE_STATIC)
#define LITE_API
#else
#define LITE_API __declspec(dllimport)
#endif

#endif
