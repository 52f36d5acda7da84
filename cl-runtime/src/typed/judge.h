// This follows a program's sources, and lets checks ask what a type is. `numbers.rs` reads the codes.
#pragma clang diagnostic ignored "-Weverything"
#undef half
#undef float
#undef double
#undef int
#undef long

#define CLRT_IS(T, U) __builtin_types_compatible_p(T, U)
#define CLRT_CODE(scalar, lanes) ((scalar) * 32 + (lanes))
#define CLRT_OR_VECTOR(T, S, scalar) \
    CLRT_IS(T, S) ? CLRT_CODE(scalar, 1) : CLRT_IS(T, S##2) ? CLRT_CODE(scalar, 2) : \
    CLRT_IS(T, S##3) ? CLRT_CODE(scalar, 3) : CLRT_IS(T, S##4) ? CLRT_CODE(scalar, 4) : \
    CLRT_IS(T, S##8) ? CLRT_CODE(scalar, 8) : CLRT_IS(T, S##16) ? CLRT_CODE(scalar, 16) :

#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64)
#define CLRT_OR_LONG(T)
#else
#define CLRT_OR_LONG(T) CLRT_OR_VECTOR(T, long, 9) CLRT_OR_VECTOR(T, ulong, 10)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CLRT_OR_DOUBLE(T) CLRT_OR_VECTOR(T, double, 11)
#else
#define CLRT_OR_DOUBLE(T)
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CLRT_OR_HALF(T) CLRT_OR_VECTOR(T, half, 5)
#else
#define CLRT_OR_HALF(T) CLRT_IS(T, half) ? CLRT_CODE(5, 1) :
#endif

// T, or U if T is S.
#define CLRT_SWAP(T, S, U) __typeof__(*__builtin_choose_expr(CLRT_IS(T, S), (U *)0, (T *)0))

// A value of T. Not every device can load a `half`.
#define CLRT_VALUE(T) ((void)0, *(CLRT_SWAP(T, half, short) *)0)

// Before version 7, Clang crashes when it classifies a vector.
#if __clang_major__ >= 7
#define CLRT_IS_POINTER(T) (__builtin_classify_type(CLRT_VALUE(T)) == 5)
#else
#define CLRT_IS_POINTER(T) 0
#endif

// An enum is compatible with its integer type, but not with another enum.
#define CLRT_ENUMS enum clrt_unsigned { clrt_zero }; enum clrt_signed { clrt_negative = -1 };
#define CLRT_IS_ENUM(T) \
    (CLRT_IS(T, uint) && !CLRT_IS(T, enum clrt_unsigned) || CLRT_IS(T, int) && !CLRT_IS(T, enum clrt_signed))

// The code of a type that is no array. It is 0 for a struct and a union.
#define CLRT_KIND(T) ( \
    CLRT_IS(T, bool) ? CLRT_CODE(12, 1) : CLRT_IS_ENUM(T) ? CLRT_CODE(13, 1) : \
    CLRT_IS_POINTER(T) ? CLRT_CODE(14, 1) : CLRT_IS(T, signed char) ? CLRT_CODE(1, 1) : \
    CLRT_OR_VECTOR(T, char, 1) CLRT_OR_VECTOR(T, uchar, 2) CLRT_OR_VECTOR(T, short, 3) \
    CLRT_OR_VECTOR(T, ushort, 4) CLRT_OR_VECTOR(T, int, 6) CLRT_OR_VECTOR(T, uint, 7) \
    CLRT_OR_VECTOR(T, float, 8) CLRT_OR_LONG(T) CLRT_OR_DOUBLE(T) CLRT_OR_HALF(T) 0)

// Declares U as T, or as the value in T if that is atomic.
#if __OPENCL_C_VERSION__ < 200
#define CLRT_NOT_ATOMIC(T, U) typedef T U;
#else
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CLRT_NOT_WIDE_ATOMIC(T) CLRT_SWAP(CLRT_SWAP(T, atomic_long, long), atomic_ulong, ulong)
#else
#define CLRT_NOT_WIDE_ATOMIC(T) T
#endif
#define CLRT_NOT_ATOMIC(T, U) \
    typedef CLRT_SWAP(CLRT_SWAP(T, atomic_int, int), atomic_uint, uint) U##_narrow; \
    typedef CLRT_NOT_WIDE_ATOMIC(CLRT_SWAP(U##_narrow, atomic_float, float)) U;
#endif

// Declares U as the element of T if that is an array, and otherwise as T. Only an array's value has another type.
#define CLRT_ELEMENT(T, U) \
    CLRT_NOT_ATOMIC(T, U##_whole) \
    typedef __typeof__(__builtin_choose_expr( \
        CLRT_IS(CLRT_SWAP(U##_whole, half, short), __typeof__(CLRT_VALUE(U##_whole))), \
        (U##_whole *)0, *(U##_whole *)0)[0]) U;
