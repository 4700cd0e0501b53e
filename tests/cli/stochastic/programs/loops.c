/* Small functions of every shape, called from loops, and tests of overflow at every width. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct point { double x, y; };

static double third(double x) { return x / 3; }
static struct point turned(struct point p) { return (struct point){third(p.y), -p.x}; }
static double clamped(double x) { if (x < -1) return -1; if (x > 1) return 1; return x; }
static int depth(int n) { return n ? 1 + depth(n - 1) : 0; }
static int next(void) { static int count; return ++count; }
static void bump(double *x) { for (int i = 0; i < 3; i++) *x += i; }
static int last(int n) { int all[n + 1]; all[n] = n; return all[n]; }
static void leave(double x) { printf("%a\n", x); exit(0); }

#define OVERFLOWS(type, least, most) do { \
    type values[] = {least, least + 1, -3, -1, 0, 1, 2, most / 2 + 1, most}, result; \
    for (size_t i = 0; i < 81; i++) { \
      type a = values[i / 9], b = values[i % 9]; \
      putchar('0' + __builtin_add_overflow(a, b, &result) + 2 * __builtin_sub_overflow(a, b, &result) \
              + 4 * __builtin_mul_overflow(a, b, &result)); \
    } \
    putchar('\n'); \
  } while (0)

int main(void) {
  OVERFLOWS(signed char, SCHAR_MIN, SCHAR_MAX);
  OVERFLOWS(int, INT_MIN, INT_MAX);
  OVERFLOWS(long, LONG_MIN, LONG_MAX);
  struct point p = {1, 2};
  for (int i = 1;; i++) {
    p = turned(turned(p));
    bump(&p.x);
    p.y += clamped(p.x - 2) + depth(i % 9) + next() + last(i);
    if (i == 50) leave(p.x + p.y);
  }
}
