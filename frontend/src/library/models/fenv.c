// fenv.h. An environment holds the rounding mode and then the flags, in four bytes.

int __fpverify_exceptions = 0;

// C has no name for rounding ties away from zero, and so gives a negative number for it.
int fegetround(void) {
  int mode = __fpverify_get_rounding();
  return mode == 0 ? 0 : mode == 2 ? FE_UPWARD : mode == 3 ? FE_DOWNWARD : mode == 4 ? FE_TOWARDZERO : -1;
}

int fesetround(int mode) {
  if (mode && (!HAS_MODES || mode != FE_UPWARD && mode != FE_DOWNWARD && mode != FE_TOWARDZERO))
    return 1;
  __fpverify_set_rounding(mode == 0 ? 0 : mode == FE_UPWARD ? 2 : mode == FE_DOWNWARD ? 3 : 4);
  return 0;
}

int __builtin_flt_rounds(void) {
  int mode = __fpverify_get_rounding();
  return mode == 0 ? 1 : mode == 1 ? 4 : mode == 4 ? 0 : mode;
}

int fetestexcept(int which) { return __fpverify_exceptions & which & FE_ALL_EXCEPT; }

int feclearexcept(int which) {
  __fpverify_exceptions &= ~which;
  return 0;
}

int feraiseexcept(int which) {
  __fpverify_exceptions |= which & FE_ALL_EXCEPT;
  return 0;
}

int fegetexceptflag(unsigned short *flags, int which) {
  *flags = fetestexcept(which);
  return 0;
}

int fesetexceptflag(const unsigned short *flags, int which) {
  __fpverify_exceptions = __fpverify_exceptions & ~which | *flags & which & FE_ALL_EXCEPT;
  return 0;
}

int fegetenv(unsigned short *environment) {
  environment[0] = __fpverify_get_rounding();
  environment[1] = __fpverify_exceptions;
  return 0;
}

int feholdexcept(unsigned short *environment) {
  fegetenv(environment);
  __fpverify_exceptions = 0;
  return 0;
}

// FE_DFL_ENV is the address -1.
int fesetenv(const unsigned short *environment) {
  int is_default = environment == (const unsigned short *)-1;
  __fpverify_set_rounding(is_default ? 0 : environment[0]);
  __fpverify_exceptions = is_default ? 0 : environment[1];
  return 0;
}

int feupdateenv(const unsigned short *environment) {
  int raised = __fpverify_exceptions;
  fesetenv(environment);
  return feraiseexcept(raised);
}
