/* What a program with checks needs. At its end it prints how many have passed. */
int printf(const char *, ...);
void exit(int);

static int started[2000], passed;

static void check(long double actual, long double shown, const char *what, int step) {
  if (actual != actual ? shown != shown
                       : actual == shown && !__builtin_signbit(actual) == !__builtin_signbit(shown))
    passed++;
  else
    printf("step %d shows %s as %.21Lg, not %.21Lg\n", step, what, shown, actual);
}

void reach_error(void) {
  printf("%d\n", passed);
  exit(0);
}
