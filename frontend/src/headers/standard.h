// The standard headers of the targets that `--target` names, with the types and numbers of their
// usual library: glibc on Linux, else newlib. Each starts at a line of four slashes.

//// assert.h
#if __STDC_VERSION__ >= 201112L && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif

//// stdarg.h
typedef __builtin_va_list va_list;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end

//// stdbool.h
#define bool _Bool
#define true 1
#define false 0
#define __bool_true_false_are_defined 1

//// stdalign.h
#define alignas _Alignas
#define alignof _Alignof

//// stdnoreturn.h
#define noreturn _Noreturn

//// iso646.h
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

//// stddef.h
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
#ifdef __i386__
typedef struct { long long __integer; long double __number; _Float128 __wide; } max_align_t;
#else
typedef struct { long long __integer; long double __number; } max_align_t;
#endif
#define NULL ((void *)0)
#define offsetof __builtin_offsetof

//// limits.h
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

//// float.h
#define FLT_RADIX 2
#define FLT_ROUNDS 1
#define FLT_EVAL_METHOD 0
#define DECIMAL_DIG __LDBL_DECIMAL_DIG__
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define FLT_DIG __FLT_DIG__
#define FLT_DECIMAL_DIG __FLT_DECIMAL_DIG__
#define FLT_MIN_EXP __FLT_MIN_EXP__
#define FLT_MAX_EXP __FLT_MAX_EXP__
#define FLT_MIN_10_EXP __FLT_MIN_10_EXP__
#define FLT_MAX_10_EXP __FLT_MAX_10_EXP__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define FLT_TRUE_MIN __FLT_DENORM_MIN__
#define FLT_HAS_SUBNORM 1
#define DBL_MANT_DIG __DBL_MANT_DIG__
#define DBL_DIG __DBL_DIG__
#define DBL_DECIMAL_DIG __DBL_DECIMAL_DIG__
#define DBL_MIN_EXP __DBL_MIN_EXP__
#define DBL_MAX_EXP __DBL_MAX_EXP__
#define DBL_MIN_10_EXP __DBL_MIN_10_EXP__
#define DBL_MAX_10_EXP __DBL_MAX_10_EXP__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define DBL_TRUE_MIN __DBL_DENORM_MIN__
#define DBL_HAS_SUBNORM 1
#define LDBL_MANT_DIG __LDBL_MANT_DIG__
#define LDBL_DIG __LDBL_DIG__
#define LDBL_DECIMAL_DIG __LDBL_DECIMAL_DIG__
#define LDBL_MIN_EXP __LDBL_MIN_EXP__
#define LDBL_MAX_EXP __LDBL_MAX_EXP__
#define LDBL_MIN_10_EXP __LDBL_MIN_10_EXP__
#define LDBL_MAX_10_EXP __LDBL_MAX_10_EXP__
#define LDBL_MAX __LDBL_MAX__
#define LDBL_MIN __LDBL_MIN__
#define LDBL_EPSILON __LDBL_EPSILON__
#define LDBL_TRUE_MIN __LDBL_DENORM_MIN__
#define LDBL_HAS_SUBNORM 1

//// stdint.h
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
typedef __INT_LEAST8_TYPE__ int_least8_t;
typedef __UINT_LEAST8_TYPE__ uint_least8_t;
#define INT_LEAST8_MIN (-__INT_LEAST8_MAX__ - 1)
#define INT_LEAST8_MAX __INT_LEAST8_MAX__
#define UINT_LEAST8_MAX __UINT_LEAST8_MAX__
typedef __INT_LEAST16_TYPE__ int_least16_t;
typedef __UINT_LEAST16_TYPE__ uint_least16_t;
#define INT_LEAST16_MIN (-__INT_LEAST16_MAX__ - 1)
#define INT_LEAST16_MAX __INT_LEAST16_MAX__
#define UINT_LEAST16_MAX __UINT_LEAST16_MAX__
typedef __INT_LEAST32_TYPE__ int_least32_t;
typedef __UINT_LEAST32_TYPE__ uint_least32_t;
#define INT_LEAST32_MIN (-__INT_LEAST32_MAX__ - 1)
#define INT_LEAST32_MAX __INT_LEAST32_MAX__
#define UINT_LEAST32_MAX __UINT_LEAST32_MAX__
typedef __INT_LEAST64_TYPE__ int_least64_t;
typedef __UINT_LEAST64_TYPE__ uint_least64_t;
#define INT_LEAST64_MIN (-__INT_LEAST64_MAX__ - 1)
#define INT_LEAST64_MAX __INT_LEAST64_MAX__
#define UINT_LEAST64_MAX __UINT_LEAST64_MAX__
typedef __INT_FAST8_TYPE__ int_fast8_t;
typedef __UINT_FAST8_TYPE__ uint_fast8_t;
#define INT_FAST8_MIN (-__INT_FAST8_MAX__ - 1)
#define INT_FAST8_MAX __INT_FAST8_MAX__
#define UINT_FAST8_MAX __UINT_FAST8_MAX__
typedef __INT_FAST16_TYPE__ int_fast16_t;
typedef __UINT_FAST16_TYPE__ uint_fast16_t;
#define INT_FAST16_MIN (-__INT_FAST16_MAX__ - 1)
#define INT_FAST16_MAX __INT_FAST16_MAX__
#define UINT_FAST16_MAX __UINT_FAST16_MAX__
typedef __INT_FAST32_TYPE__ int_fast32_t;
typedef __UINT_FAST32_TYPE__ uint_fast32_t;
#define INT_FAST32_MIN (-__INT_FAST32_MAX__ - 1)
#define INT_FAST32_MAX __INT_FAST32_MAX__
#define UINT_FAST32_MAX __UINT_FAST32_MAX__
typedef __INT_FAST64_TYPE__ int_fast64_t;
typedef __UINT_FAST64_TYPE__ uint_fast64_t;
#define INT_FAST64_MIN (-__INT_FAST64_MAX__ - 1)
#define INT_FAST64_MAX __INT_FAST64_MAX__
#define UINT_FAST64_MAX __UINT_FAST64_MAX__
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
#define INT8_C(c) __INT8_C(c)
#define UINT8_C(c) __UINT8_C(c)
#define INT16_C(c) __INT16_C(c)
#define UINT16_C(c) __UINT16_C(c)
#define INT32_C(c) __INT32_C(c)
#define UINT32_C(c) __UINT32_C(c)
#define INT64_C(c) __INT64_C(c)
#define UINT64_C(c) __UINT64_C(c)
#define INTMAX_C(c) __INTMAX_C(c)
#define UINTMAX_C(c) __UINTMAX_C(c)
#define SIZE_MAX __SIZE_MAX__
#define PTRDIFF_MIN (-__PTRDIFF_MAX__ - 1)
#define PTRDIFF_MAX __PTRDIFF_MAX__
#define WCHAR_MAX __WCHAR_MAX__

//// inttypes.h
#include <stdint.h>
#ifdef __LP64__
#define __PRI32 ""
#define __PRI64 "l"
#else
#define __PRI32 "l"
#define __PRI64 "ll"
#endif
#define PRId8 "d"
#define PRIi8 "i"
#define PRIu8 "u"
#define PRIx8 "x"
#define PRIX8 "X"
#define PRId16 "d"
#define PRIi16 "i"
#define PRIu16 "u"
#define PRIx16 "x"
#define PRIX16 "X"
#define PRId32 __PRI32 "d"
#define PRIi32 __PRI32 "i"
#define PRIu32 __PRI32 "u"
#define PRIx32 __PRI32 "x"
#define PRIX32 __PRI32 "X"
#define PRId64 __PRI64 "d"
#define PRIi64 __PRI64 "i"
#define PRIu64 __PRI64 "u"
#define PRIx64 __PRI64 "x"
#define PRIX64 __PRI64 "X"
intmax_t imaxabs(intmax_t);

//// sys/types.h
#include <stddef.h>
#include <stdint.h>
typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t;
#ifdef __linux__
typedef long time_t, clock_t;
#else
typedef int64_t time_t;
typedef unsigned long clock_t;
#endif

//// time.h
#include <sys/types.h>
#ifdef __arm__
#define CLOCKS_PER_SEC 100
#else
#define CLOCKS_PER_SEC ((clock_t)1000000)
#endif
struct timespec { time_t tv_sec; long tv_nsec; };
time_t time(time_t *);
clock_t clock(void);
double difftime(time_t, time_t);

//// errno.h
int *__errno_location(void);
#define errno (*__errno_location())
#define EPERM 1
#define ENOENT 2
#define EINTR 4
#define EIO 5
#define ENXIO 6
#define E2BIG 7
#define EBADF 9
#define EAGAIN 11
#define ENOMEM 12
#define EACCES 13
#define EFAULT 14
#define EBUSY 16
#define EEXIST 17
#define ENODEV 19
#define EINVAL 22
#define ENOSPC 28
#define EDOM 33
#define ERANGE 34
#ifdef __linux__
#define ENOSYS 38
#define EOVERFLOW 75
#define EILSEQ 84
#define ENOTSUP 95
#define ETIMEDOUT 110
#else
#define ENOSYS 88
#define EOVERFLOW 139
#define EILSEQ 138
#define ENOTSUP 134
#define ETIMEDOUT 116
#endif

//// ctype.h
int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int);
int isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);

//// string.h
#include <stddef.h>
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t), strcoll(const char *, const char *);
size_t strlen(const char *), strnlen(const char *, size_t), strxfrm(char *, const char *, size_t);
size_t strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strerror(int);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
char *strpbrk(const char *, const char *), *strtok(char *, const char *);
char *strtok_r(char *, const char *, char **), *strdup(const char *), *strndup(const char *, size_t);

//// stdlib.h
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x7fffffff
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t);
void free(void *), abort(void), exit(int), _Exit(int), srand(unsigned);
int abs(int), atoi(const char *), rand(void), atexit(void (*)(void));
long labs(long), atol(const char *), strtol(const char *, char **, int);
long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
float strtof(const char *, char **);
double atof(const char *), strtod(const char *, char **);
long double strtold(const char *, char **);
char *getenv(const char *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
#ifndef __STRICT_ANSI__
long random(void);
double drand48(void);
#define alloca __builtin_alloca
#endif

//// stdio.h
#include <stddef.h>
#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
typedef struct __FILE FILE;
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), vsprintf(char *, const char *, __builtin_va_list);
int vprintf(const char *, __builtin_va_list), vfprintf(FILE *, const char *, __builtin_va_list);
int vsnprintf(char *, size_t, const char *, __builtin_va_list);
int scanf(const char *, ...), fscanf(FILE *, const char *, ...), sscanf(const char *, const char *, ...);
int puts(const char *), fputs(const char *, FILE *), putchar(int), putc(int, FILE *), fputc(int, FILE *);
int getchar(void), getc(FILE *), fgetc(FILE *), feof(FILE *), ferror(FILE *), fflush(FILE *);
int fclose(FILE *), fseek(FILE *, long, int);
long ftell(FILE *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
char *fgets(char *, int, FILE *);
FILE *fopen(const char *, const char *);
void perror(const char *);

//// fenv.h
#ifdef __riscv
#define FE_INEXACT 1
#define FE_UNDERFLOW 2
#define FE_OVERFLOW 4
#define FE_DIVBYZERO 8
#define FE_INVALID 16
#define FE_ALL_EXCEPT 31
#define FE_TOWARDZERO 1
#define FE_DOWNWARD 2
#define FE_UPWARD 3
#elif defined __ARM_FP
#define FE_INVALID 1
#define FE_DIVBYZERO 2
#define FE_OVERFLOW 4
#define FE_UNDERFLOW 8
#define FE_INEXACT 16
#define FE_ALL_EXCEPT 31
#define FE_UPWARD 0x400000
#define FE_DOWNWARD 0x800000
#define FE_TOWARDZERO 0xc00000
#elif defined __SSE2__
#define FE_INVALID 1
#define FE_DIVBYZERO 4
#define FE_OVERFLOW 8
#define FE_UNDERFLOW 16
#define FE_INEXACT 32
#define FE_ALL_EXCEPT 61
#define FE_DOWNWARD 0x400
#define FE_UPWARD 0x800
#define FE_TOWARDZERO 0xc00
#else
#define FE_ALL_EXCEPT 0
#endif
#define FE_TONEAREST 0
#define FE_DFL_ENV ((const fenv_t *)-1)
#ifdef __aarch64__
typedef struct { unsigned __control, __status; } fenv_t;
#elif defined __SSE2__
typedef struct { unsigned __words[6 + sizeof(long) / 4]; } fenv_t;
#else
typedef unsigned fenv_t;
#endif
#ifdef __SSE2__
typedef unsigned short fexcept_t;
#else
typedef unsigned fexcept_t;
#endif
int feclearexcept(int), feraiseexcept(int), fetestexcept(int), fegetround(void), fesetround(int);
int fegetexceptflag(fexcept_t *, int), fesetexceptflag(const fexcept_t *, int);
int fegetenv(fenv_t *), feholdexcept(fenv_t *), fesetenv(const fenv_t *), feupdateenv(const fenv_t *);

//// math.h
typedef float float_t;
typedef double double_t;
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#ifdef __FP_FAST_FMAF
#define FP_FAST_FMAF 1
#endif
#ifdef __FP_FAST_FMA
#define FP_FAST_FMA 1
#endif
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)
#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _XOPEN_SOURCE
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.1283791670955125739
#define M_SQRT2 1.4142135623730950488
#define M_SQRT1_2 0.707106781186547524401
double j0(double), j1(double), y0(double), y1(double);
float j0f(float), j1f(float), y0f(float), y1f(float);
#endif
#define __FUNCTIONS(T, S) \
  T acos##S(T), asin##S(T), atan##S(T), cos##S(T), sin##S(T), tan##S(T), acosh##S(T), asinh##S(T), \
  atanh##S(T), cosh##S(T), sinh##S(T), tanh##S(T), exp##S(T), exp2##S(T), expm1##S(T), log##S(T), \
  log10##S(T), log1p##S(T), log2##S(T), logb##S(T), cbrt##S(T), fabs##S(T), sqrt##S(T), erf##S(T), \
  erfc##S(T), lgamma##S(T), tgamma##S(T), ceil##S(T), floor##S(T), nearbyint##S(T), rint##S(T), \
  round##S(T), trunc##S(T), atan2##S(T, T), hypot##S(T, T), pow##S(T, T), fmod##S(T, T), \
  remainder##S(T, T), copysign##S(T, T), nextafter##S(T, T), fdim##S(T, T), fmax##S(T, T), \
  fmin##S(T, T), fma##S(T, T, T), frexp##S(T, int *), ldexp##S(T, int), scalbn##S(T, int), \
  scalbln##S(T, long), modf##S(T, T *), remquo##S(T, T, int *), nan##S(const char *), \
  nexttoward##S(T, long double); int ilogb##S(T); long lrint##S(T), lround##S(T); \
  long long llrint##S(T), llround##S(T);
__FUNCTIONS(float, f) __FUNCTIONS(double, ) __FUNCTIONS(long double, l)
#undef __FUNCTIONS
#ifdef _GNU_SOURCE
float exp10f(float);
double exp10(double);
void sincosf(float, float *, float *), sincos(double, double *, double *);
#endif

//// complex.h
#define complex _Complex
#define _Complex_I 1.0iF
#define I _Complex_I
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))
#define __FUNCTIONS(T, C, S) \
  T creal##S(C), cimag##S(C), cabs##S(C), carg##S(C); C conj##S(C), cproj##S(C), cexp##S(C), \
  clog##S(C), csqrt##S(C), csin##S(C), ccos##S(C), ctan##S(C), casin##S(C), cacos##S(C), \
  catan##S(C), csinh##S(C), ccosh##S(C), ctanh##S(C), casinh##S(C), cacosh##S(C), catanh##S(C), \
  cpow##S(C, C);
__FUNCTIONS(float, float _Complex, f)
__FUNCTIONS(double, double _Complex, )
__FUNCTIONS(long double, long double _Complex, l)
#undef __FUNCTIONS

//// tgmath.h
#include <math.h>
// Only for real arguments: a complex one is an error. An integer counts as a `double`.
#define __KIND(x) _Generic((x) + 0, float: 0.f, long double: 0.L, double: 0., int: 0., unsigned: 0., \
  long: 0., unsigned long: 0., long long: 0., unsigned long long: 0.)
#define __PICK(name, kind) _Generic(kind, float: name##f, double: name, long double: name##l)
#define acos(x) __PICK(acos, __KIND(x))(x)
#define asin(x) __PICK(asin, __KIND(x))(x)
#define atan(x) __PICK(atan, __KIND(x))(x)
#define cos(x) __PICK(cos, __KIND(x))(x)
#define sin(x) __PICK(sin, __KIND(x))(x)
#define tan(x) __PICK(tan, __KIND(x))(x)
#define acosh(x) __PICK(acosh, __KIND(x))(x)
#define asinh(x) __PICK(asinh, __KIND(x))(x)
#define atanh(x) __PICK(atanh, __KIND(x))(x)
#define cosh(x) __PICK(cosh, __KIND(x))(x)
#define sinh(x) __PICK(sinh, __KIND(x))(x)
#define tanh(x) __PICK(tanh, __KIND(x))(x)
#define exp(x) __PICK(exp, __KIND(x))(x)
#define exp2(x) __PICK(exp2, __KIND(x))(x)
#define expm1(x) __PICK(expm1, __KIND(x))(x)
#define log(x) __PICK(log, __KIND(x))(x)
#define log10(x) __PICK(log10, __KIND(x))(x)
#define log1p(x) __PICK(log1p, __KIND(x))(x)
#define log2(x) __PICK(log2, __KIND(x))(x)
#define logb(x) __PICK(logb, __KIND(x))(x)
#define cbrt(x) __PICK(cbrt, __KIND(x))(x)
#define fabs(x) __PICK(fabs, __KIND(x))(x)
#define sqrt(x) __PICK(sqrt, __KIND(x))(x)
#define erf(x) __PICK(erf, __KIND(x))(x)
#define erfc(x) __PICK(erfc, __KIND(x))(x)
#define lgamma(x) __PICK(lgamma, __KIND(x))(x)
#define tgamma(x) __PICK(tgamma, __KIND(x))(x)
#define ceil(x) __PICK(ceil, __KIND(x))(x)
#define floor(x) __PICK(floor, __KIND(x))(x)
#define nearbyint(x) __PICK(nearbyint, __KIND(x))(x)
#define rint(x) __PICK(rint, __KIND(x))(x)
#define round(x) __PICK(round, __KIND(x))(x)
#define trunc(x) __PICK(trunc, __KIND(x))(x)
#define ilogb(x) __PICK(ilogb, __KIND(x))(x)
#define lrint(x) __PICK(lrint, __KIND(x))(x)
#define lround(x) __PICK(lround, __KIND(x))(x)
#define llrint(x) __PICK(llrint, __KIND(x))(x)
#define llround(x) __PICK(llround, __KIND(x))(x)
#define atan2(x, y) __PICK(atan2, __KIND(x) + __KIND(y))(x, y)
#define hypot(x, y) __PICK(hypot, __KIND(x) + __KIND(y))(x, y)
#define pow(x, y) __PICK(pow, __KIND(x) + __KIND(y))(x, y)
#define fmod(x, y) __PICK(fmod, __KIND(x) + __KIND(y))(x, y)
#define remainder(x, y) __PICK(remainder, __KIND(x) + __KIND(y))(x, y)
#define copysign(x, y) __PICK(copysign, __KIND(x) + __KIND(y))(x, y)
#define nextafter(x, y) __PICK(nextafter, __KIND(x) + __KIND(y))(x, y)
#define fdim(x, y) __PICK(fdim, __KIND(x) + __KIND(y))(x, y)
#define fmax(x, y) __PICK(fmax, __KIND(x) + __KIND(y))(x, y)
#define fmin(x, y) __PICK(fmin, __KIND(x) + __KIND(y))(x, y)
#define frexp(x, y) __PICK(frexp, __KIND(x))(x, y)
#define ldexp(x, y) __PICK(ldexp, __KIND(x))(x, y)
#define scalbn(x, y) __PICK(scalbn, __KIND(x))(x, y)
#define scalbln(x, y) __PICK(scalbln, __KIND(x))(x, y)
#define nexttoward(x, y) __PICK(nexttoward, __KIND(x))(x, y)
#define remquo(x, y, q) __PICK(remquo, __KIND(x) + __KIND(y))(x, y, q)
#define fma(x, y, z) __PICK(fma, __KIND(x) + __KIND(y) + __KIND(z))(x, y, z)
