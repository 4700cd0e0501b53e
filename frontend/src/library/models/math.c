// math.h, as far as its functions are not single operations.

// The library scales a subnormal number by a multiplication, which a flushing processor spoils.
void __fpverify_unflushed$(REAL x) {
  if (__builtin_fpclassify(0, 0, 0, 1, 0, x))
    __fpverify_flushed_argument();
}

// The exponent of the leading bit of a finite number that is not zero.
int __fpverify_exponent$(REAL x) {
  if (__builtin_isnormal(x))
    return __fpverify_exponent_field$(x) - MAX_EXPONENT;
  return __fpverify_exponent_field$(scalbn$(x, PRECISION)) - MAX_EXPONENT - PRECISION;
}

REAL frexp$(REAL x, int *exponent) {
  if (FLUSHES)
    __fpverify_unflushed$(x);
  if (x == 0 || !__builtin_isfinite(x)) {
    *exponent = 0;
    return x + x;
  }
  int power = __fpverify_exponent$(x) + 1;
  *exponent = power;
  return scalbn$(x, -power);
}

int ilogb$(REAL x) {
  if (FLUSHES)
    __fpverify_unflushed$(x);
  if (x != 0 && __builtin_isfinite(x))
    return __fpverify_exponent$(x);
  RAISE(FE_INVALID);
  if (SHOWS_ERRNO)
    __fpverify_math_error(&__fpverify_errno, EDOM, 0);
  return __builtin_isinf(x) ? 2147483647 : -2147483647 - 1;
}

REAL logb$(REAL x) {
  if (FLUSHES)
    __fpverify_unflushed$(x);
  if (x == 0)
    return -1 / fabs$(x);
  if (!__builtin_isfinite(x))
    return x * x;
  return __fpverify_exponent$(x);
}

REAL modf$(REAL x, REAL *whole) {
  REAL truncated = trunc$(x);
  *whole = truncated;
  return copysign$(__builtin_isinf(x) ? 0 : x - truncated, x);
}

REAL scalbln$(REAL x, long power) {
  return scalbn$(x, power > 100000 ? 100000 : power < -100000 ? -100000 : power);
}

// Unlike rint, it never raises inexact.
REAL nearbyint$(REAL x) {
  switch (__fpverify_get_rounding()) {
  case 0: return roundeven$(x);
  case 1: return round$(x);
  case 2: return ceil$(x);
  case 3: return floor$(x);
  default: return trunc$(x);
  }
}

// The rounded x as an integer type whose least value is `least`, which is what the processor
// gives for a misfit. binary128 is converted in software, which saturates.
long long __fpverify_whole$(REAL x, REAL whole, long long least) {
  int fits = whole >= (REAL)least && whole < -(REAL)least;
  __fpverify_require_fit(fits);
  if (fits)
    return whole;
  RAISE(FE_INVALID);
  return PRECISION > 64 && !__builtin_signbit(x) && !__builtin_isless(x, -(REAL)least) ? ~least : least;
}

long lrint$(REAL x) { return __fpverify_whole$(x, rint$(x), -(long)(-1UL / 2) - 1); }

long long llrint$(REAL x) { return __fpverify_whole$(x, rint$(x), -9223372036854775807 - 1); }

long lround$(REAL x) { return __fpverify_whole$(x, round$(x), -(long)(-1UL / 2) - 1); }

long long llround$(REAL x) { return __fpverify_whole$(x, round$(x), -9223372036854775807 - 1); }

// The portable code takes the quotient modulo 8 before it rounds it, so it can give 8.
REAL remquo$(REAL x, REAL y, int *quotient) {
  if (y == 0 || !__builtin_isfinite(x) || __builtin_isnan(y))
    return (x * y) / (x * y);
  REAL result = remainder$(x, y), rest = fabs$(x), step = fabs$(y);
  int count = 0;
  for (int bit = 3; bit >= 0; bit--) {
    if (__fpverify_exponent_field$(step) + bit > 2 * MAX_EXPONENT)
      continue;
    REAL multiple = step * (1 << bit);
    if (rest >= multiple) {
      rest = fmod$(rest, multiple);
      count += (1 << bit) & 7;
    }
  }
  count += result != 0 && (result < 0) != (x < 0);
  if (sizeof(long) == 4 && PRECISION <= 64)
    count &= 7;
  *quotient = !__builtin_signbit(x) == !__builtin_signbit(y) ? count : -count;
  return result;
}

REAL fdim$(REAL x, REAL y) {
  if (__builtin_islessequal(x, y))
    return 0;
  REAL difference = x - y;
  if (__builtin_isinf(difference) && __builtin_isfinite(x) && __builtin_isfinite(y) && SHOWS_ERRNO)
    __fpverify_math_error(&__fpverify_errno, ERANGE, 0);
  return difference;
}

REAL nexttoward$(REAL x, long double y) {
  if (__builtin_isunordered(x, y))
    return x + y;
  if (x == y)
    return y;
  return nextafter$(x, x < y ? __builtin_inf$() : -__builtin_inf$());
}

void sincos$(REAL x, REAL *sine, REAL *cosine) {
  *sine = sin$(x);
  *cosine = cos$(x);
}

int signgam = 0;

// The sign of the gamma function, as lgamma gives it. At a pole it is that of a zero, or else 1.
int __fpverify_gamma_sign$(REAL x) {
  if (!__builtin_isless(x, 0))
    return x == 0 && __builtin_signbit(x) ? -1 : 1;
  REAL below = floor$(x), half = below / 2;
  return below != x && floor$(half) != half ? -1 : 1;
}

void __fpverify_report_sign$(int *sign, REAL result, REAL x, REAL y, int reports) {
  *sign = __fpverify_gamma_sign$(x);
}

double lgamma_r(double x, int *sign) { return *sign = __fpverify_gamma_sign(x), lgamma(x); }

float lgammaf_r(float x, int *sign) { return *sign = __fpverify_gamma_signf(x), lgammaf(x); }

long double lgammal_r(long double x, int *sign) { return *sign = __fpverify_gamma_signl(x), lgammal(x); }

// Under -fno-math-errno a function may be an instruction, and some libraries report no errors.
void __fpverify_math_error(int *error, int code, int may_be_replaced) {
  if (!(MAY_SKIP_ERRNO || may_be_replaced) || !__fpverify_skips_errno())
    *error = code;
}

// Sets errno after an operation on x and y. At the ends of the range, glibc's functions differ.
void __fpverify_report$(int *error, REAL result, REAL x, REAL y, int reports) {
  if (__builtin_isnan(result)) {
    if (!__builtin_isunordered(x, y))
      __fpverify_math_error(error, EDOM, 0);
    return;
  }
  if (!__builtin_isfinite(x) || !__builtin_isfinite(y) && reports != 2)
    return;
  int is_tiny = reports && x != 0 && !__builtin_isnormal(result);
  int is_huge = __fpverify_exponent_field$(result) == 2 * MAX_EXPONENT;
  int may_saturate = is_huge && __fpverify_get_rounding() > 1;
  if (__builtin_isinf(result) || is_tiny && result == 0 || (is_tiny || may_saturate) && __fpverify_choose())
    __fpverify_math_error(error, ERANGE, REWRITES_POWERS && reports == 3 && (y == 2 || y == -1));
}
