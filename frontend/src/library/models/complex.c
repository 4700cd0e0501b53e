// complex.h, and the functions through which gcc multiplies and divides complex numbers.

REAL creal$(_Complex REAL z) { return __real__ z; }

REAL cimag$(_Complex REAL z) { return __imag__ z; }

_Complex REAL conj$(_Complex REAL z) { return ~z; }

REAL cabs$(_Complex REAL z) { return hypot$(__real__ z, __imag__ z); }

REAL carg$(_Complex REAL z) { return atan2$(__imag__ z, __real__ z); }

_Complex REAL cproj$(_Complex REAL z) {
  if (__builtin_isinf(__real__ z) || __builtin_isinf(__imag__ z))
    return __builtin_complex(__builtin_inf$(), copysign$(0, __imag__ z));
  return z;
}

// The compiler's choices replace a call of this by whether the compiler may know the number.
int __fpverify_is_constant$(REAL x) { return 0; }

int __fpverify_are_constant$(REAL x, REAL y) { return __fpverify_is_constant$(x) & __fpverify_is_constant$(y); }

// gcc rounds each part of a function of constants correctly. The widest format stands for that.
_Complex REAL __fpverify_fold$(_Complex REAL computed, _Complex REAL folded) {
  return folded == folded && folded != computed && __fpverify_choose_folding() ? folded : computed;
}

// The library gives the plain formulas' values where nothing is near the ends of the format.
void __fpverify_moderate$(REAL exponent, REAL angle) {
  if (!__builtin_isless(fabs$(exponent), MAX_EXPONENT * 2 / 3) || !__builtin_isfinite(angle) || sizeof(long) == 4)
    __fpverify_extreme_complex();
}

_Complex REAL cexp$(_Complex REAL z) {
  REAL x = __real__ z, y = __imag__ z;
  __fpverify_moderate$(x, y);
  _Complex REAL w = __builtin_complex(exp$(x) * cos$(y), exp$(x) * sin$(y));
  FOLDING if (__fpverify_are_constant$(x, y)) return __fpverify_fold$(w, cexpf128(z));
  return w;
}

_Complex REAL ccosh$(_Complex REAL z) {
  REAL x = __real__ z, y = __imag__ z;
  __fpverify_moderate$(x, y);
  _Complex REAL w = __builtin_complex(cosh$(x) * cos$(y), sinh$(x) * sin$(y));
  FOLDING if (__fpverify_are_constant$(x, y)) return __fpverify_fold$(w, ccoshf128(z));
  return w;
}

_Complex REAL ccos$(_Complex REAL z) { return ccosh$(__builtin_complex(-__imag__ z, __real__ z)); }

_Complex REAL csinh$(_Complex REAL z) {
  REAL x = fabs$(__real__ z), y = __imag__ z;
  __fpverify_moderate$(x, y);
  _Complex REAL w = __builtin_complex(sinh$(x) * (__builtin_signbit(__real__ z) ? -cos$(y) : cos$(y)), cosh$(x) * sin$(y));
  FOLDING if (__fpverify_are_constant$(x, y)) return __fpverify_fold$(w, csinhf128(z));
  return w;
}

_Complex REAL csin$(_Complex REAL z) {
  REAL x = fabs$(__real__ z), y = __imag__ z;
  __fpverify_moderate$(y, x);
  _Complex REAL w = __builtin_complex(cosh$(y) * (__builtin_signbit(__real__ z) ? -sin$(x) : sin$(x)), sinh$(y) * cos$(x));
  FOLDING if (__fpverify_are_constant$(x, y)) return __fpverify_fold$(w, csinf128(z));
  return w;
}

// The larger part comes from the modulus, and the smaller from it, so that nothing cancels.
_Complex REAL csqrt$(_Complex REAL z) {
  REAL x = __real__ z, y = __imag__ z, width = fabs$(x), height = fabs$(y), zero = 0;
  REAL huge = scalbn$(1, MAX_EXPONENT - 2), tiny = scalbn$(1, 3 - MAX_EXPONENT);
  if (y == 0 && __builtin_isfinite(x))
    return x < 0 ? __builtin_complex(zero, copysign$(sqrt$(width), y)) : __builtin_complex(sqrt$(width), y);
  if (!__builtin_isless(width, huge) || !__builtin_isless(height, huge) || width < tiny && height < tiny || sizeof(long) == 4)
    __fpverify_extreme_complex();
  REAL larger = sqrt$((hypot$(x, y) + width) / 2), smaller = x == 0 ? larger : height / larger / 2;
  _Complex REAL w = x < 0 ? __builtin_complex(smaller, copysign$(larger, y)) : __builtin_complex(larger, copysign$(smaller, y));
  FOLDING if (__fpverify_are_constant$(x, y)) return __fpverify_fold$(w, csqrtf128(z));
  return w;
}

// One for an infinity and otherwise zero, with the sign kept.
REAL __fpverify_direction$(REAL x) { return copysign$(__builtin_isinf(x), x); }

REAL __fpverify_number$(REAL x) { return __builtin_isnan(x) ? copysign$(0, x) : x; }

// Where both parts are NaN, Annex G of C11 recovers the infinities.
_Complex REAL __fpverify_multiply$(REAL a, REAL b, REAL c, REAL d) {
  REAL ac = a * c, bd = b * d, ad = a * d, bc = b * c;
  REAL x = ac - bd, y = ad + bc;
  if (!__builtin_isnan(x) || !__builtin_isnan(y))
    return __builtin_complex(x, y);
  int left = __builtin_isinf(a) | __builtin_isinf(b);
  int right = __builtin_isinf(c) | __builtin_isinf(d);
  int overflows = __builtin_isinf(ac) | __builtin_isinf(bd) | __builtin_isinf(ad) | __builtin_isinf(bc);
  if (!(left | right | overflows))
    return __builtin_complex(x, y);
  a = left ? __fpverify_direction$(a) : __fpverify_number$(a);
  b = left ? __fpverify_direction$(b) : __fpverify_number$(b);
  c = right ? __fpverify_direction$(c) : __fpverify_number$(c);
  d = right ? __fpverify_direction$(d) : __fpverify_number$(d);
  return __builtin_inf$() * __builtin_complex(a * c - b * d, a * d + b * c);
}

// Annex G again, for the quotient x + yi of a + bi and c + di.
_Complex REAL __fpverify_quotient$(REAL x, REAL y, REAL a, REAL b, REAL c, REAL d) {
  if (!__builtin_isnan(x) || !__builtin_isnan(y))
    return __builtin_complex(x, y);
  if (c == 0 && d == 0 && !(__builtin_isnan(a) && __builtin_isnan(b)))
    return copysign$(__builtin_inf$(), c) * __builtin_complex(a, b);
  REAL scale = 0;
  if ((__builtin_isinf(a) || __builtin_isinf(b)) && __builtin_isfinite(c) && __builtin_isfinite(d)) {
    a = __fpverify_direction$(a), b = __fpverify_direction$(b);
    scale = __builtin_inf$();
  } else if ((__builtin_isinf(c) || __builtin_isinf(d)) && __builtin_isfinite(a) && __builtin_isfinite(b)) {
    c = __fpverify_direction$(c), d = __fpverify_direction$(d);
  } else {
    return __builtin_complex(x, y);
  }
  return scale * __builtin_complex(a * c + b * d, b * c - a * d);
}

// Smith's method, with the operands scaled away from overflow and underflow as gcc 12 scales them.
_Complex REAL __fpverify_divide$(REAL a, REAL b, REAL c, REAL d) {
  REAL epsilon = scalbn$(1, 1 - PRECISION), least = scalbn$(1, 1 - MAX_EXPONENT);
  REAL big = scalbn$(2 - epsilon, MAX_EXPONENT - 1), moderate = big * epsilon;
  int steep = fabs$(c) < fabs$(d);
  if (fabs$(steep ? d : c) >= big)
    a /= 2, b /= 2, c /= 2, d /= 2;
  REAL larger = fabs$(steep ? d : c);
  int tiny = fabs$(a) < least && fabs$(b) < moderate || fabs$(b) < least && fabs$(a) < moderate;
  if (larger < epsilon || tiny && larger < moderate)
    a /= epsilon, b /= epsilon, c /= epsilon, d /= epsilon;
  REAL minor = steep ? c : d, major = steep ? d : c;
  REAL ratio = minor / major, denominator = minor * ratio + major;
  REAL a_part = fabs$(ratio) > least ? a * ratio : minor * (a / major);
  REAL b_part = fabs$(ratio) > least ? b * ratio : minor * (b / major);
  REAL x = steep ? a_part + b : b_part + a, y = steep ? b_part - a : b - a_part;
  return __fpverify_quotient$(x / denominator, y / denominator, a, b, c, d);
}

// For float, double has room for the plain formula.
_Complex float __divsc3(float a, float b, float c, float d) {
  double p = a, q = b, r = c, s = d, norm = r * r + s * s;
  _Complex float w = __fpverify_quotientf((p * r + q * s) / norm, (q * r - p * s) / norm, a, b, c, d);
  FOLDING if (__fpverify_are_constantf(a, b) & __fpverify_are_constantf(c, d))
  FOLDING   return __fpverify_foldf(w, __divtc3(a, b, c, d));
  return w;
}

_Complex float __mulsc3(float a, float b, float c, float d) {
  _Complex float w = __fpverify_multiplyf(a, b, c, d);
  FOLDING if (__fpverify_are_constantf(a, b) & __fpverify_are_constantf(c, d))
  FOLDING   return __fpverify_foldf(w, __multc3(a, b, c, d));
  return w;
}

_Complex double __muldc3(double a, double b, double c, double d) {
  _Complex double w = __fpverify_multiply(a, b, c, d);
  FOLDING if (__fpverify_are_constant(a, b) & __fpverify_are_constant(c, d))
  FOLDING   return __fpverify_fold(w, __multc3(a, b, c, d));
  return w;
}

_Complex double __divdc3(double a, double b, double c, double d) {
  _Complex double w = __fpverify_divide(a, b, c, d);
  FOLDING if (__fpverify_are_constant(a, b) & __fpverify_are_constant(c, d))
  FOLDING   return __fpverify_fold(w, __divtc3(a, b, c, d));
  return w;
}

_Complex long double __mulxc3(long double a, long double b, long double c, long double d) {
  _Complex long double w = __fpverify_multiplyl(a, b, c, d);
  FOLDING if (__fpverify_are_constantl(a, b) & __fpverify_are_constantl(c, d))
  FOLDING   return __fpverify_foldl(w, __multc3(a, b, c, d));
  return w;
}

_Complex long double __divxc3(long double a, long double b, long double c, long double d) {
  _Complex long double w = __fpverify_dividel(a, b, c, d);
  FOLDING if (__fpverify_are_constantl(a, b) & __fpverify_are_constantl(c, d))
  FOLDING   return __fpverify_foldl(w, __divtc3(a, b, c, d));
  return w;
}

_Complex _Float128 __multc3(_Float128 a, _Float128 b, _Float128 c, _Float128 d) {
  return __fpverify_multiplyf128(a, b, c, d);
}

_Complex _Float128 __divtc3(_Float128 a, _Float128 b, _Float128 c, _Float128 d) {
  return __fpverify_dividef128(a, b, c, d);
}
