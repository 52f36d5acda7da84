/* Stands in for the system's headers, so that the output depends on the target and not on the machine.
   A line that starts with `//:` names the headers that the text below it is. Functions are left out, since the
   bodies that would call them are not compiled. */

//: cl-codegen-prelude.h
enum cl_codegen_target {
    cl_codegen_pointer = sizeof(void *),
    cl_codegen_long = sizeof(long),
    cl_codegen_wide_align = _Alignof(long long),
#ifdef _MSC_VER
    cl_codegen_is_msvc,
#endif
#if defined(_WIN32) && defined(__i386__)
    cl_codegen_has_stdcall,
#endif
};

/* Khronos has retired these, and vendors' headers still use them. */
#define CL_EXT_SUFFIX__VERSION_1_0
#define CL_EXT_SUFFIX__VERSION_1_0_DEPRECATED
#define CL_EXT_PREFIX__VERSION_1_0_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_1
#define CL_EXT_SUFFIX__VERSION_1_1_DEPRECATED
#define CL_EXT_PREFIX__VERSION_1_1_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_1_2
#define CL_EXT_SUFFIX__VERSION_1_2_DEPRECATED
#define CL_EXT_PREFIX__VERSION_1_2_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_0
#define CL_EXT_SUFFIX__VERSION_2_0_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_0_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_1
#define CL_EXT_SUFFIX__VERSION_2_1_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_1_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_2_2
#define CL_EXT_SUFFIX__VERSION_2_2_DEPRECATED
#define CL_EXT_PREFIX__VERSION_2_2_DEPRECATED
#define CL_EXT_SUFFIX__VERSION_3_0
#define CL_EXT_SUFFIX__EXPERIMENTAL

//: stddef.h
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __SIZE_TYPE__ size_t;
typedef __WCHAR_TYPE__ wchar_t;
#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)

//: stdbool.h
#define bool _Bool
#define true 1
#define false 0
#define __bool_true_false_are_defined 1

//: stdint.h
typedef __INT8_TYPE__ int8_t;
typedef __UINT8_TYPE__ uint8_t;
#define INT8_MIN (-__INT8_MAX__ - 1)
#define INT8_MAX __INT8_MAX__
#define UINT8_MAX __UINT8_MAX__
typedef __INT16_TYPE__ int16_t;
typedef __UINT16_TYPE__ uint16_t;
#define INT16_MIN (-__INT16_MAX__ - 1)
#define INT16_MAX __INT16_MAX__
#define UINT16_MAX __UINT16_MAX__
typedef __INT32_TYPE__ int32_t;
typedef __UINT32_TYPE__ uint32_t;
#define INT32_MIN (-__INT32_MAX__ - 1)
#define INT32_MAX __INT32_MAX__
#define UINT32_MAX __UINT32_MAX__
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
#define INT64_MIN (-__INT64_MAX__ - 1)
#define INT64_MAX __INT64_MAX__
#define UINT64_MAX __UINT64_MAX__
typedef __INT8_TYPE__ int_least8_t;
typedef __UINT8_TYPE__ uint_least8_t;
#define INT_LEAST8_MIN (-__INT8_MAX__ - 1)
#define INT_LEAST8_MAX __INT8_MAX__
#define UINT_LEAST8_MAX __UINT8_MAX__
typedef __INT16_TYPE__ int_least16_t;
typedef __UINT16_TYPE__ uint_least16_t;
#define INT_LEAST16_MIN (-__INT16_MAX__ - 1)
#define INT_LEAST16_MAX __INT16_MAX__
#define UINT_LEAST16_MAX __UINT16_MAX__
typedef __INT32_TYPE__ int_least32_t;
typedef __UINT32_TYPE__ uint_least32_t;
#define INT_LEAST32_MIN (-__INT32_MAX__ - 1)
#define INT_LEAST32_MAX __INT32_MAX__
#define UINT_LEAST32_MAX __UINT32_MAX__
typedef __INT64_TYPE__ int_least64_t;
typedef __UINT64_TYPE__ uint_least64_t;
#define INT_LEAST64_MIN (-__INT64_MAX__ - 1)
#define INT_LEAST64_MAX __INT64_MAX__
#define UINT_LEAST64_MAX __UINT64_MAX__
typedef __INT8_TYPE__ int_fast8_t;
typedef __UINT8_TYPE__ uint_fast8_t;
#define INT_FAST8_MIN (-__INT8_MAX__ - 1)
#define INT_FAST8_MAX __INT8_MAX__
#define UINT_FAST8_MAX __UINT8_MAX__
typedef __INT64_TYPE__ int_fast64_t;
typedef __UINT64_TYPE__ uint_fast64_t;
#define INT_FAST64_MIN (-__INT64_MAX__ - 1)
#define INT_FAST64_MAX __INT64_MAX__
#define UINT_FAST64_MAX __UINT64_MAX__
#ifdef __gnu_linux__
typedef __INTPTR_TYPE__ int_fast16_t;
typedef __UINTPTR_TYPE__ uint_fast16_t;
#define INT_FAST16_MIN (-__INTPTR_MAX__ - 1)
#define INT_FAST16_MAX __INTPTR_MAX__
#define UINT_FAST16_MAX __UINTPTR_MAX__
typedef __INTPTR_TYPE__ int_fast32_t;
typedef __UINTPTR_TYPE__ uint_fast32_t;
#define INT_FAST32_MIN (-__INTPTR_MAX__ - 1)
#define INT_FAST32_MAX __INTPTR_MAX__
#define UINT_FAST32_MAX __UINTPTR_MAX__
#elif defined(_MSC_VER)
typedef __INT32_TYPE__ int_fast16_t;
typedef __UINT32_TYPE__ uint_fast16_t;
#define INT_FAST16_MIN (-__INT32_MAX__ - 1)
#define INT_FAST16_MAX __INT32_MAX__
#define UINT_FAST16_MAX __UINT32_MAX__
typedef __INT32_TYPE__ int_fast32_t;
typedef __UINT32_TYPE__ uint_fast32_t;
#define INT_FAST32_MIN (-__INT32_MAX__ - 1)
#define INT_FAST32_MAX __INT32_MAX__
#define UINT_FAST32_MAX __UINT32_MAX__
#else
typedef __INT16_TYPE__ int_fast16_t;
typedef __UINT16_TYPE__ uint_fast16_t;
#define INT_FAST16_MIN (-__INT16_MAX__ - 1)
#define INT_FAST16_MAX __INT16_MAX__
#define UINT_FAST16_MAX __UINT16_MAX__
typedef __INT32_TYPE__ int_fast32_t;
typedef __UINT32_TYPE__ uint_fast32_t;
#define INT_FAST32_MIN (-__INT32_MAX__ - 1)
#define INT_FAST32_MAX __INT32_MAX__
#define UINT_FAST32_MAX __UINT32_MAX__
#endif
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
#define INTPTR_MIN (-__INTPTR_MAX__ - 1)
#define INTPTR_MAX __INTPTR_MAX__
#define UINTPTR_MAX __UINTPTR_MAX__
typedef __INTMAX_TYPE__ intmax_t;
typedef __UINTMAX_TYPE__ uintmax_t;
#define INTMAX_MIN (-__INTMAX_MAX__ - 1)
#define INTMAX_MAX __INTMAX_MAX__
#define UINTMAX_MAX __UINTMAX_MAX__
#define PTRDIFF_MIN (-__PTRDIFF_MAX__ - 1)
#define PTRDIFF_MAX __PTRDIFF_MAX__
#define SIG_ATOMIC_MIN (-__SIG_ATOMIC_MAX__ - 1)
#define SIG_ATOMIC_MAX __SIG_ATOMIC_MAX__
#define SIZE_MAX __SIZE_MAX__
#ifdef __WCHAR_UNSIGNED__
#define WCHAR_MIN 0
#else
#define WCHAR_MIN (-__WCHAR_MAX__ - 1)
#endif
#define WCHAR_MAX __WCHAR_MAX__
#ifdef __WINT_UNSIGNED__
#define WINT_MIN 0U
#else
#define WINT_MIN (-__WINT_MAX__ - 1)
#endif
#define WINT_MAX __WINT_MAX__
#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#define INTMAX_C(value) value##LL
#define UINTMAX_C(value) value##ULL

//: inttypes.h
#include <stdint.h>
typedef struct { intmax_t quot, rem; } imaxdiv_t;
#define PRId8 __INT8_FMTd__
#define PRIi8 __INT8_FMTi__
#define PRIo8 __UINT8_FMTo__
#define PRIu8 __UINT8_FMTu__
#define PRIx8 __UINT8_FMTx__
#define PRIX8 __UINT8_FMTX__
#define PRId16 __INT16_FMTd__
#define PRIi16 __INT16_FMTi__
#define PRIo16 __UINT16_FMTo__
#define PRIu16 __UINT16_FMTu__
#define PRIx16 __UINT16_FMTx__
#define PRIX16 __UINT16_FMTX__
#define PRId32 __INT32_FMTd__
#define PRIi32 __INT32_FMTi__
#define PRIo32 __UINT32_FMTo__
#define PRIu32 __UINT32_FMTu__
#define PRIx32 __UINT32_FMTx__
#define PRIX32 __UINT32_FMTX__
#define PRId64 __INT64_FMTd__
#define PRIi64 __INT64_FMTi__
#define PRIo64 __UINT64_FMTo__
#define PRIu64 __UINT64_FMTu__
#define PRIx64 __UINT64_FMTx__
#define PRIX64 __UINT64_FMTX__
#define PRIdMAX __INTMAX_FMTd__
#define PRIiMAX __INTMAX_FMTi__
#define PRIoMAX __UINTMAX_FMTo__
#define PRIuMAX __UINTMAX_FMTu__
#define PRIxMAX __UINTMAX_FMTx__
#define PRIXMAX __UINTMAX_FMTX__
#define PRIdPTR __INTPTR_FMTd__
#define PRIiPTR __INTPTR_FMTi__
#define PRIoPTR __UINTPTR_FMTo__
#define PRIuPTR __UINTPTR_FMTu__
#define PRIxPTR __UINTPTR_FMTx__
#define PRIXPTR __UINTPTR_FMTX__

//: limits.h
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#ifdef __CHAR_UNSIGNED__
#define CHAR_MIN 0
#define CHAR_MAX 255
#else
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#endif
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-__INT_MAX__ - 1)
#define INT_MAX __INT_MAX__
#define UINT_MAX (__INT_MAX__ * 2U + 1)
#define LONG_MIN (-__LONG_MAX__ - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX (__LONG_MAX__ * 2UL + 1)
#define LLONG_MIN (-__LONG_LONG_MAX__ - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (__LONG_LONG_MAX__ * 2ULL + 1)
#if defined(_WIN32)
#define MB_LEN_MAX 5
#elif defined(__APPLE__)
#define MB_LEN_MAX 6
#else
#define MB_LEN_MAX 16
#endif

//: float.h
#define DECIMAL_DIG __DECIMAL_DIG__
#define FLT_EVAL_METHOD __FLT_EVAL_METHOD__
#define FLT_RADIX __FLT_RADIX__
#define FLT_ROUNDS 1
#define FLT_DIG __FLT_DIG__
#define FLT_EPSILON __FLT_EPSILON__
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define FLT_MAX __FLT_MAX__
#define FLT_MAX_10_EXP __FLT_MAX_10_EXP__
#define FLT_MAX_EXP __FLT_MAX_EXP__
#define FLT_MIN __FLT_MIN__
#define FLT_MIN_10_EXP __FLT_MIN_10_EXP__
#define FLT_MIN_EXP __FLT_MIN_EXP__
#define DBL_DIG __DBL_DIG__
#define DBL_EPSILON __DBL_EPSILON__
#define DBL_MANT_DIG __DBL_MANT_DIG__
#define DBL_MAX __DBL_MAX__
#define DBL_MAX_10_EXP __DBL_MAX_10_EXP__
#define DBL_MAX_EXP __DBL_MAX_EXP__
#define DBL_MIN __DBL_MIN__
#define DBL_MIN_10_EXP __DBL_MIN_10_EXP__
#define DBL_MIN_EXP __DBL_MIN_EXP__
#define LDBL_DIG __LDBL_DIG__
#define LDBL_EPSILON __LDBL_EPSILON__
#define LDBL_MANT_DIG __LDBL_MANT_DIG__
#define LDBL_MAX __LDBL_MAX__
#define LDBL_MAX_10_EXP __LDBL_MAX_10_EXP__
#define LDBL_MAX_EXP __LDBL_MAX_EXP__
#define LDBL_MIN __LDBL_MIN__
#define LDBL_MIN_10_EXP __LDBL_MIN_10_EXP__
#define LDBL_MIN_EXP __LDBL_MIN_EXP__

//: assert.h
#define assert(condition) ((void)0)
#define static_assert _Static_assert

//: complex.h
#define complex _Complex
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I

//: errno.h
extern int errno;
#define EDOM 33
#define ERANGE 34
#if defined(_WIN32)
#define EILSEQ 42
#elif defined(__APPLE__)
#define EILSEQ 92
#else
#define EILSEQ 84
#endif

//: fenv.h
typedef struct cl_codegen_fenv fenv_t, fexcept_t;

//: iso646.h
#define and &&
#define and_eq &=
#define bitand &
#define bitor |
#define compl ~
#define not !
#define not_eq !=
#define or ||
#define or_eq |=
#define xor ^
#define xor_eq ^=

//: locale.h
#include <stddef.h>
struct lconv;

//: math.h tgmath.h
typedef float float_t;
typedef double double_t;
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2

//: setjmp.h
typedef struct cl_codegen_jmp_buf *jmp_buf;

//: signal.h
typedef int sig_atomic_t;
#define SIGINT 2
#define SIGILL 4
#define SIGFPE 8
#define SIGSEGV 11
#define SIGTERM 15
#ifdef _WIN32
#define SIGABRT 22
#else
#define SIGABRT 6
#endif

//: stdalign.h
#define alignas _Alignas
#define alignof _Alignof

//: stdarg.h
typedef __builtin_va_list va_list;

//: stdio.h
#include <stddef.h>
typedef struct cl_codegen_file FILE;
typedef struct cl_codegen_fpos fpos_t;
extern FILE *stdin, *stdout, *stderr;
#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

//: stdlib.h
#include <stddef.h>
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#ifdef _WIN32
#define RAND_MAX 0x7FFF
#else
#define RAND_MAX 0x7FFFFFFF
#endif

//: ctype.h string.h
#include <stddef.h>

//: time.h
#include <stddef.h>
struct tm;
#ifdef _WIN32
typedef long long time_t;
#else
typedef long time_t;
#endif
#ifdef __APPLE__
typedef unsigned long clock_t;
#else
typedef long clock_t;
#endif
#ifdef _WIN32
#define CLOCKS_PER_SEC ((clock_t)1000)
#else
#define CLOCKS_PER_SEC ((clock_t)1000000)
#endif

//: wchar.h wctype.h
#include <stddef.h>
#include <stdint.h>
#include <time.h>
typedef __WINT_TYPE__ wint_t;
typedef struct cl_codegen_wide mbstate_t, wctrans_t, wctype_t;
#define WEOF ((wint_t)-1)

//: sys/types.h unistd.h
#include <stddef.h>
#include <stdint.h>
#include <time.h>
typedef ptrdiff_t ssize_t;
typedef int32_t pid_t;
typedef uint32_t uid_t, gid_t;
#ifdef __APPLE__
typedef int64_t off_t;
#else
typedef long off_t;
#endif

//: windows.h wtypes.h
#include <stddef.h>
#include <stdint.h>
typedef uint8_t BYTE, UCHAR;
typedef uint16_t WORD, USHORT, WCHAR;
typedef int32_t BOOL, INT, LONG, HRESULT;
typedef uint32_t DWORD, ULONG;
typedef unsigned int UINT;
typedef int64_t INT64, LONGLONG;
typedef uint64_t UINT64, ULONGLONG;
typedef size_t SIZE_T, ULONG_PTR;
typedef void *HANDLE, *HDC, *HGLRC, *HMODULE, *HWND, *LPVOID, *PVOID;
typedef const char *LPCSTR;
typedef const WCHAR *LPCWSTR;

//: d3d9.h d3d9types.h d3d10.h d3d11.h dxvahd.h
typedef unsigned int UINT, DXGI_FORMAT, D3DFORMAT;
typedef void *HANDLE;
typedef struct cl_codegen_foreign ID3D10Buffer, ID3D10Device, ID3D10Texture2D, ID3D10Texture3D, ID3D11Buffer,
    ID3D11Device, ID3D11Texture2D, ID3D11Texture3D, IDirect3DDevice9, IDirect3DSurface9;

//: va/va.h
typedef unsigned int VASurfaceID;
typedef void *VADisplay;
typedef struct cl_codegen_foreign VAImageFormat;

//: intrin.h
