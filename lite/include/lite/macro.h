#ifndef WRENLITE_MACRO_H
#define WRENLITE_MACRO_H

#define LITE_API __attribute__((visibility("default")))

#endif
