#include "dnn/cpu/micro/vector.h"
