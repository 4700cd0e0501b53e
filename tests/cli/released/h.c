/* Reproduces this at absorb.c:8:5: the error function is called. Build and run with */
/*   cc -w -frounding-math -fno-builtin -O0 '-ffp-contract=off' -fwrapv -finstrument-functions -UNDEBUG absorb.c h.c -lm -no-pie '-Wl,--unresolved-symbols=ignore-all' && ./a.out */

#define FPVERIFY_ERROR "fpverify: the error is reached\n"
#define FPVERIFY_TRAP "fpverify: an arithmetic exception is raised\n"

extern long fpverify_write(int, const void *, __SIZE_TYPE__) __asm__("write");
extern void fpverify_exit(int) __asm__("exit");
extern void *fpverify_signal(int, void (*)(int)) __asm__("signal");
extern int fpverify_fesetround(int) __asm__("fesetround");
extern int fpverify_feenableexcept(int) __asm__("feenableexcept");

__attribute__((unused)) static void fpverify_fail(const char *message) {
  fpverify_write(2, message, __builtin_strlen(message));
  __builtin_abort();
}

static void fpverify_on_trap(int signal) {
  (void)signal;
  fpverify_fail(FPVERIFY_TRAP);
}

/* Makes a floating-point exception end the program. */
__attribute__((unused)) static void fpverify_trap(int exception) {
  fpverify_signal(8 /* SIGFPE */, fpverify_on_trap);
  fpverify_feenableexcept(exception);
}

/* Stores the low `width` bits of a value at a bit offset. */
__attribute__((unused)) static void fpverify_store(void *object, unsigned long long offset, int width,
                                                   unsigned long long low, unsigned long long high) {
  for (int bit = 0; bit < width; bit++, offset++) {
    unsigned char *byte = (unsigned char *)object + offset / 8;
    unsigned value = (bit < 64 ? low >> bit : high >> (bit - 64)) & 1;
    *byte = (*byte & ~(1u << offset % 8)) | value << offset % 8;
  }
}

/* The bits of each input, in the order of reading. */
static const unsigned long long fpverify_inputs[][2] = {
  {0x4c068678ull, 0x0}, /* x = 35264990 */
  {0, 0}
};

static void fpverify_read(void *value, __SIZE_TYPE__ size) {
  static __SIZE_TYPE__ next;
  __builtin_memcpy(value, fpverify_inputs[next], size);
  next += next + 1 < sizeof fpverify_inputs / sizeof *fpverify_inputs;
}

float fpverify_input_0(void) __asm__("__VERIFIER_nondet_float");
float fpverify_input_0(void) {
  float value;
  fpverify_read(&value, sizeof value);
  return value;
}

void fpverify_convention_0(void) __asm__("reach_error");
__attribute__((weak)) void fpverify_convention_0(void) { fpverify_fail(FPVERIFY_ERROR); }

void fpverify_convention_1(void) __asm__("__VERIFIER_error");
__attribute__((weak)) void fpverify_convention_1(void) { fpverify_fail(FPVERIFY_ERROR); }

void fpverify_convention_2(int holds) __asm__("__VERIFIER_assert");
__attribute__((weak)) void fpverify_convention_2(int holds) { if (!holds) fpverify_fail(FPVERIFY_ERROR); }

void fpverify_convention_3(int holds) __asm__("__VERIFIER_assume");
__attribute__((weak)) void fpverify_convention_3(int holds) { if (!holds) fpverify_exit(0); }

/* With -finstrument-functions, this sees the program enter an error function of its own. */
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *site) {
  if (function == (void *)fpverify_convention_0 || function == (void *)fpverify_convention_1)
    fpverify_fail(FPVERIFY_ERROR);
}

__attribute__((constructor)) static void fpverify_start(void) {
}
