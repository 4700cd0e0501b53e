
extern long fpverify_write(int, const void *, __SIZE_TYPE__) __asm__("write");
extern void fpverify_exit(int) __asm__("exit");
extern void *fpverify_signal(int, void (*)(int)) __asm__("signal");
extern int fpverify_fesetround(int) __asm__("fesetround");
extern int fpverify_feenableexcept(int) __asm__("feenableexcept");
extern int fpverify_feraiseexcept(int) __asm__("feraiseexcept");
extern int *fpverify_errno(void) __asm__("__errno_location");
extern int fpverify_signgam __asm__("signgam");
extern int fpverify_memalign(void **, __SIZE_TYPE__, __SIZE_TYPE__) __asm__("posix_memalign");

/* An object that starts `skew` bytes into a page, and ends where its allocation does. */
__attribute__((unused)) static void *fpverify_place(__SIZE_TYPE__ size, __SIZE_TYPE__ skew) {
  void *page = 0;
  fpverify_memalign(&page, 4096, skew + size);
  return (char *)__builtin_memset(page, 0, skew + size) + skew;
}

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
