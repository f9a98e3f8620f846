/* The WebAssembly module is the C API alone. src/engine.js relies on these layouts. */
#include <assert.h>
#include <stddef.h>

#include "lite-c/wrenlite_c.h"

#define SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, name, offset) static_assert(offsetof(type, name) == (offset), #name)

SIZE(WrenliteSettings, 48);
FIELD(WrenliteSettings, threads, 0);
FIELD(WrenliteSettings, skip_optimization, 16);
FIELD(WrenliteSettings, memory_limit, 24);
FIELD(WrenliteSettings, timeout, 32);

SIZE(WrenlitePort, 120);
FIELD(WrenlitePort, name, 0);
FIELD(WrenlitePort, has_data_type, 4);
FIELD(WrenlitePort, data_type, 8);
FIELD(WrenlitePort, rank, 12);
FIELD(WrenlitePort, shape_is_example, 16);
FIELD(WrenlitePort, shape, 24);
FIELD(WrenlitePort, axis_names, 88);

SIZE(WrenliteMetadata, 12);
FIELD(WrenliteMetadata, key, 0);
FIELD(WrenliteMetadata, text, 4);
FIELD(WrenliteMetadata, text_size, 8);

SIZE(WrenliteArray, 80);
FIELD(WrenliteArray, data, 0);
FIELD(WrenliteArray, data_type, 4);
FIELD(WrenliteArray, rank, 8);
FIELD(WrenliteArray, shape, 16);

SIZE(WrenliteOutput, 96);
FIELD(WrenliteOutput, index, 0);
FIELD(WrenliteOutput, result, 16);

SIZE(WrenliteRunOptions, 24);
FIELD(WrenliteRunOptions, timeout, 0);
