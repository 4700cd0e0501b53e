/* math.h and fenv.h, bit for bit. */
#include "common.h"
#define _GNU_SOURCE
#define __STDC_WANT_IEC_60559_TYPES_EXT__
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#define VALUES(real, P) real values[] = {0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -3, 7.5, 0.1, 1000.7, -2147483648.5, 2147483647.5, \
  0x1p63, -0x1p63, 1e30, P##_MIN, -P##_TRUE_MIN, P##_MIN / 3, P##_MAX, -P##_MAX / 3, INFINITY, -INFINITY, NAN, -NAN}
#define EACH(x) for (__auto_type x##_at = values; x##_at < values + COUNT(values); x##_at++) \
  for (__typeof__(*values) x = *x##_at, *x##_once = &x; x##_once && (OUT(x), 1); x##_once = 0)
#define EACH_MODE for (int mode = 0xc00; mode >= 0 && !fesetround(mode); mode -= 0x400)

#define UNARY(real, P, f) { VALUES(real, P); EACH_MODE EACH(x) { \
  int exponent; real whole; \
  OUT(frexp##f(x, &exponent)), out(exponent); \
  OUT(modf##f(x, &whole)), OUT(whole); \
  out(ilogb##f(x)); \
  OUT_NUMBER(logb##f(x)); \
  OUT(nearbyint##f(x)), OUT(rint##f(x)), OUT(round##f(x)), OUT(roundeven##f(x)); \
  OUT(floor##f(x)), OUT(ceil##f(x)), OUT(trunc##f(x)), OUT(fabs##f(x)); \
  out(lrint##f(x)), out(llrint##f(x)); \
  out(lround##f(x)), out(llround##f(x)); \
  OUT(ldexp##f(x, -3)), OUT(scalbln##f(x, LONG_MAX)), OUT(scalbln##f(x, -140)); \
  out(fpclassify(x)), out(isnan(x)), out(isinf(x)), out(isfinite(x)), out(isnormal(x)), out(signbit(x)); \
  out(__fpclassify##f(x)), out(__isnan##f(x)), out(__isinf##f(x)), out(__finite##f(x)), out(__signbit##f(x)); \
  } }

void test_unary_float(void) UNARY(float, FLT, f)
void test_unary_double(void) UNARY(double, DBL, )
void test_unary_long_double(void) UNARY(long double, LDBL, l)
void test_unary_quad(void) UNARY(_Float128, FLT128, f128)

#define BINARY(real, P, f) { VALUES(real, P); EACH(x) EACH(y) { \
  int quotient = 99; \
  real rest = remquo##f(x, y, &quotient); \
  OUT_NUMBER(rest), out(rest == rest ? quotient : 0); \
  OUT_NUMBER(fdim##f(x, y)); \
  OUT_NUMBER(nexttoward##f(x, y * (1 + LDBL_EPSILON))); \
  OUT_NUMBER(fmod##f(x, y)), OUT_NUMBER(remainder##f(x, y)), OUT_NUMBER(nextafter##f(x, y)), OUT(copysign##f(x, y)); \
  OUT_NUMBER(fma##f(x, y, x)); \
  out(isless(x, y)), out(isgreaterequal(x, y)), out(islessgreater(x, y)), out(isunordered(x, y)); \
  } }

void test_binary_float(void) BINARY(float, FLT, f)
void test_binary_double(void) BINARY(double, DBL, )
void test_binary_long_double(void) BINARY(long double, LDBL, l)

/* At the ends of the range errno is left open. */
#define ERROR(call) ({ errno = 0; __auto_type result = (call); OUT_NUMBER(result); if (fpclassify(result) != FP_SUBNORMAL) out(errno); })
#define ERRORS(real, P, f) { VALUES(real, P); EACH(x) { \
  ERROR(sqrt##f(x)), ERROR(log##f(x)), ERROR(log1p##f(x)), ERROR(exp##f(x)), ERROR(exp2##f(x)), ERROR(expm1##f(x)); \
  ERROR(sin##f(x)), ERROR(acos##f(x)), ERROR(atanh##f(x)), ERROR(cosh##f(x)), ERROR(erfc##f(x)); \
  ERROR(tgamma##f(x)), ERROR(lgamma##f(x)), ERROR(ldexp##f(x, 99)), ERROR(scalbln##f(x, -99)), ERROR(logb##f(x)); \
  EACH(y) { \
    ERROR(pow##f(x, y)); \
    ERROR(atan2##f(x, y)); \
    ERROR(hypot##f(x, y)), ERROR(fdim##f(x, y)); \
    ERROR(fmod##f(x, y)), ERROR(remainder##f(x, y)); \
    ERROR(nextafter##f(x, y)); \
  } } }

/* Transcendental functions take the values of the 64-bit library. */
void test_errno_float(void) LP64_ONLY(ERRORS(float, FLT, f))
void test_errno_double(void) LP64_ONLY(ERRORS(double, DBL, ))
void test_errno_long_double(void) LP64_ONLY(ERRORS(long double, LDBL, l))

void test_sincos(void) LP64_ONLY({
  for (int i = 0; i < 20000; i++) {
    double x = i * 0.000437, s, c;
    float sf, cf;
    long double sl, cl;
    sincos(x, &s, &c), OUT(s), OUT(c);
    sincosf(x, &sf, &cf), OUT(sf), OUT(cf);
    sincosl(x, &sl, &cl), OUT(sl), OUT(cl);
  }
})

#define OUT_COMPLEX(z) ({ __auto_type whole_ = (z); OUT(__real__ whole_), OUT(__imag__ whole_); })
#define COMPLEX_FUNCTIONS(REAL, f) { \
  REAL parts[] = {0.0, -0.0, 1, -1, 0.3, -0.7, 2.2, -4.1, 1e-9, -3e-20, 1e-36, 17.9, -60.3}; \
  for (int i = 0; i < COUNT(parts); i++) \
    for (int j = 0; j < COUNT(parts); j++) { \
      _Complex REAL z = __builtin_complex(parts[i], parts[j]); \
      OUT_COMPLEX(cexp##f(z)), OUT_COMPLEX(csqrt##f(z)), OUT_COMPLEX(csin##f(z)); \
      OUT_COMPLEX(ccos##f(z)), OUT_COMPLEX(csinh##f(z)), OUT_COMPLEX(ccosh##f(z)); \
    } \
}
void test_complex_functions(void) LP64_ONLY({ COMPLEX_FUNCTIONS(float, f) COMPLEX_FUNCTIONS(double, ) COMPLEX_FUNCTIONS(long double, l) })

void test_gamma_sign(void) LP64_ONLY({
  double all[] = {0.0, -0.0, 2.5, -0.5, -1, -1.5, -2, -2.5, -1e-310, -1e300, -4503599627370494.5, INFINITY, -INFINITY, NAN};
  int sign;
  for (int i = 0; i < COUNT(all); i++) {
    OUT(lgamma(all[i])), out(signgam), OUT(lgammaf_r(all[i], &sign)), out(sign);
    OUT(lgamma_r(all[i], &sign)), out(sign), OUT(lgammal_r(all[i], &sign)), out(sign);
  }
})

void test_constants(void) {
  OUT(nan("")), OUT(nanf("0x123")), OUT(nanl("017")), OUT(nan("x")), OUT(nanf("99999999999")), OUT(__builtin_nans(""));
  OUT(HUGE_VAL), OUT(HUGE_VALL), OUT(M_PIl), out(signbit(-1.0f)), out(signbit(-1.0L));
  double (*pointer[])(double) = {floor, sqrt, logb};
  for (int i = 0; i < 3; i++) OUT(pointer[i](6.25));
}

#define FLAGS(expression) ({ feclearexcept(FE_ALL_EXCEPT); volatile __auto_type result = (expression); out(fetestexcept(FE_ALL_EXCEPT)); })
void test_flags(void) {
  VALUES(double, DBL);
  int exponent;
  EACH(x) {
    FLAGS(nearbyint(x)), FLAGS(rint(x)), FLAGS(frexp(x, &exponent)), FLAGS(ilogb(x)), FLAGS(logb(x));
    FLAGS(llrint(x)), FLAGS(llround(x));
    FLAGS(x < 1), FLAGS(isless(x, 1)), FLAGS(islessgreater(x, 1)), FLAGS(x == 1), FLAGS(1 / x), FLAGS((float)x), FLAGS(fdim(x, 1));
    FLAGS(remquo(x, 0.3, &exponent));
  }
}

void test_environment(void) {
  fenv_t saved;
  fexcept_t flags;
  feclearexcept(FE_ALL_EXCEPT), out(fesetround(7)), out(fesetround(FE_UPWARD)), out(fegetround()), feraiseexcept(FE_DIVBYZERO);
  out(feholdexcept(&saved)), out(fetestexcept(FE_ALL_EXCEPT)), fesetround(FE_DOWNWARD), feraiseexcept(FE_INVALID);
  out(feupdateenv(&saved)), out(fegetround()), out(fetestexcept(FE_ALL_EXCEPT)), fegetexceptflag(&flags, FE_INVALID);
  out(fesetenv(FE_DFL_ENV)), out(fegetround()), fesetexceptflag(&flags, FE_ALL_EXCEPT), out(fetestexcept(FE_ALL_EXCEPT));
}

#include <tgmath.h>
void test_type_generic(void) {
  OUT(sqrt(2.0f)), OUT(sqrt(2)), OUT(fmax(1.0f, 2)), OUT(fmod(7.5L, 2.0f)), OUT(ldexp(1.5f, 2)), OUT(fabs(3 + 4 * I)), OUT(creal(1.0f));
}
