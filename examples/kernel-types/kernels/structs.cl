// Each kernel copies members out by name, so a test sees whether Rust has put them where the compiler expects them.

// The tests define these, to see that a change is refused.
#ifndef LARGE
#define LARGE 10
#endif
#ifndef FLOATING
#define FLOATING float
#endif
#ifdef RENAME
#define LAST other
#else
#define LAST d
#endif

/// A struct with gaps.
typedef struct {
    char tag;
    float3 at; ///< Sixteen bytes, of which twelve are used.
    short Count;
    ulong id;
    uchar type;
} Gaps;

kernel void readGaps(global const Gaps *in, Gaps by_value, global long *out) {
    out[0] = in[1].tag;
    out[1] = in[1].at.z;
    out[2] = in[1].Count;
    out[3] = in[1].id;
    out[4] = in[1].type;
    out[5] = by_value.type;
}

typedef int row[3];

struct nested {
    uchar first;
    row rows[2];
    struct { short a; int b; } inner;
    struct { uchar c; int LAST; };
    Gaps gaps[2];
    int many[40];
};

kernel void read_nested(constant struct nested *in, global long *out) {
    out[0] = in[1].rows[1][2];
    out[1] = in[1].inner.b;
    out[2] = in[1].LAST;
    out[3] = in[1].gaps[1].id;
    out[4] = in[1].many[39];
}

typedef struct __attribute__((packed)) { char a; int b; int2 c; } Packed;
typedef struct __attribute__((aligned(64))) { int a; char b __attribute__((aligned(8))); } Aligned;
typedef struct four { int x[4]; } Four __attribute__((aligned(16)));
// Rust has no `repr` for these two.
typedef struct __attribute__((packed, aligned(4))) { char a; int b; } Both;
typedef struct __attribute__((packed)) { char a; Aligned b; } AlignedInPacked;

kernel void read_attributes(global Packed *packed, global Aligned *aligned, global Both *both,
                            global AlignedInPacked *mixed, global Four *four, global long *out) {
    out[0] = packed[1].b;
    out[1] = packed[1].c.y;
    out[2] = aligned[1].b;
    out[3] = both[1].b;
    out[4] = mixed[1].b.a;
    out[5] = four[1].x[3];
}

typedef union { uint bits; FLOATING value; uchar bytes[6]; } Bits;

/// What a `Tagged` holds.
typedef enum {
    KIND_NONE = -1, ///< Nothing.
    KIND_COUNT,
    /// Two numbers.
    kindPair = 100
} Kind;

typedef struct {
    Kind kind;
    union { int count; struct { short low, high; }; };
} Tagged;

enum step { STEP_SMALL = 1, STEP_LARGE = LARGE };

kernel void change_unions(global Bits *bits, global Tagged *tagged, enum step step_size) {
    bits[1].value *= 2;
    if (tagged[1].kind == kindPair) tagged[1].high += step_size;
}

// These are names that Rust or the module has a use for.
typedef uint u32;
typedef ushort u8;
typedef struct { u32 self, Self, _padding0; u8 fn; } Result;
typedef struct { int n, N; } Kernels;

kernel void match(global Result *ref, Kernels in, u32 impl) {
    ref->self = in.n;
    ref->Self = in.N;
    ref->fn = impl;
}
