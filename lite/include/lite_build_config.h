/* MegEngine Lite installs a header of this name, and its programs test these macros. */
#ifndef WRENLITE_BUILD_CONFIG_H
#define WRENLITE_BUILD_CONFIG_H

/* The library loads .mge files. */
#ifndef LITE_BUILD_WITH_MGE
#define LITE_BUILD_WITH_MGE 1
#endif

#ifndef LITE_BUILD_WITH_RKNPU
#define LITE_BUILD_WITH_RKNPU 0
#endif

/* CUDA is a module that is looked for at run time. Define this as 1 if the program ships it. */
#ifndef LITE_WITH_CUDA
#define LITE_WITH_CUDA 0
#endif

#ifndef LITE_ENABLE_LOGGING
#define LITE_ENABLE_LOGGING 1
#endif

/* The C++ API reports errors by throwing. */
#ifndef LITE_ENABLE_EXCEPTION
#define LITE_ENABLE_EXCEPTION 1
#endif

/* Errors name their cause, not a line of the source. */
#ifndef LITE_ASSERT_LOC
#define LITE_ASSERT_LOC 0
#endif

#endif
