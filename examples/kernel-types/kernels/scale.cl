#include <lib/line.h>
#include "offset.h"

#define NAME_OF_A_FILE "unit.h"
#include NAME_OF_A_FILE

#ifdef NEGATE
#include "negate.h"
#else
#define SIGN 1
#endif

kernel void scale(global real *x, Line line, COUNT count) {
    for (COUNT i = 0; i < count; i++) x[i] = SIGN * (x[i] * line.slope + line.offset + OFFSET + LIB_OFFSET) * UNIT;
}
