/* Every way across the boundary with the C library. */
#define _GNU_SOURCE
#include <assert.h>
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void say(const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  vfprintf(stdout, format, rest);
  va_end(rest);
}

static void farewell(void) { printf("%.3f at exit\n", 0.0625); }
static void *halve(void *number) { *(double *)number /= 2; return number; }
static double twice(double x) { return 2 * x; }
static volatile sig_atomic_t caught;
static void note(int signal) { caught = signal; }
static jmp_buf escape;
static void leap(int depth) { if (depth == 0) longjmp(escape, 7); leap(depth - 1); }

static double (*const table[])(double) = {twice, fabs, nearbyint};
static int (*const show)(const char *, ...) = printf;
static FILE **const errors = &stderr;

int main(int argc, char **argv) {
  atexit(farewell);
  double list[] = {3.5, -1, 2.25, 1e10};
  qsort(list, 4, sizeof *list, ascending);
  show("%g %g %g %g %d %s\n", list[0], list[1], list[2], list[3], argc, argv[argc - 1]);
  printf("%d %d %d %d %d %d %d %g %g %g %g %g %g %g %g %g %Lg %c %g\n", 1, 2, 3, 4, 5, 6, -7, .5, 1.5, 2.5,
         3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.25L, 'x', 10.5f);
  say("%s %d %.20Lf %a\n", "rest", -3, strtold("0.1", 0) * 2, 0.1);
  ldiv_t parts = ldiv(-17, 5);
  div_t small = div(17, -5);
  printf("%ld %ld %d %d\n", parts.quot, parts.rem, small.quot, small.rem);
  double complex z = csqrt(-4.0) * (1 + 2 * I) / 2;
  float complex zf = csqrtf(-9.0f);
  long double complex zl = csqrtl(-16.0L);
  printf("%g %g %g %g %Lg %Lg\n", creal(z), cimag(z), crealf(zf), cimagf(zf), creall(zl), cimagl(zl));
  for (int i = 0; i < 3; i++) printf("%g ", table[i](-2.5));
  errno = 0;
  double root = sqrt(list[0]);
  printf("%d %d ", errno == EDOM, isnan(root) != 0);
  errno = 0;
  root = exp(list[3]);
  printf("%d %g %d %c\n", errno == ERANGE, root, *errors == stderr, toupper('a'));
  int exponent, count;
  float read;
  sscanf("0x1.8p1", "%f", &read);
  double fraction = frexp(read, &exponent);
  printf("%g %d%n %g %g %g\n", fraction, exponent, &count, fmod(7.5, read), ldexp(read, 3), round(-2.5));
  pthread_t thread;
  pthread_create(&thread, 0, halve, &list[1]);
  pthread_join(thread, 0);
  signal(SIGUSR1, note);
  raise(SIGUSR1);
  volatile int turns = 0;
  int code = setjmp(escape);
  if (++turns == 1) leap(5);
  printf("%g %d %d %d %d \xff\033[1m\n", list[1], caught, code, turns, count);
  assert(code == 7);
  exit(3);
}
