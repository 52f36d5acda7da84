#include "../real.h"
#include "offset.h"
#include <real.h>

#ifdef SWAP
typedef struct { real offset, slope; } Line;
#else
typedef struct { real slope, offset; } Line;
#endif
