// Another file than kernels/offset.h.
#define LIB_OFFSET 1000
