/* The kinds of data and control that machine code must get right. Every float result is exact. */
#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct __attribute__((packed)) flags { unsigned a : 3; int b : 13; uint64_t c : 61; _Bool d : 1; };
struct pair { float x; double y; char name[20]; };
static struct flags preset = {5, -77, 0x123456789abcdefULL, 1};
static const char *words[] = {"zero", "one" + 1};
static int grid[3][4] = {[1] = {1, 2}, [2][3] = 9}, *corner = &grid[2][3];

static struct pair swapped(struct pair p) { return (struct pair){p.y, p.x, "swapped"}; }
static long factorial(int n) { return n ? n * factorial(n - 1) : 1; }

static long double total(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long double sum = va_arg(rest, struct pair).y;
  while (count--) sum += va_arg(rest, long double);
  va_end(rest);
  return sum;
}

static double trace(int n) {
  double sum = 0, *spare = alloca(n * sizeof *spare);
  for (int size = 1; size <= n; size++) {
    double square[size][size];
    for (int i = 0; i < size; i++) square[i][i] = spare[i] = i + 0.5;
    sum += square[size - 1][size - 1] + spare[0];
  }
  return sum;
}

int main(int argc, char **argv) {
  struct flags f = preset;
  f.a += 4, f.b *= 3, f.c ^= ~0ULL, f.d = !f.d;
  printf("%u %d %llx %d %s %d\n", f.a, f.b, (unsigned long long)f.c, f.d, words[1], *corner + grid[1][1]);
  struct pair p = swapped((struct pair){1.5f, -2.25, ""});
  printf("%g %g %s %ld %Lg %g\n", p.x, p.y, p.name, factorial(15), total(2, p, 0.5L, 8.0L), trace(9));
  __int128 big = (__int128)-123456789012345 * argc << 40;
  printf("%lld %lld %g\n", (long long)(big / 1000000007), (long long)(big >> 70), (double)big);
  signed char narrow = -100 * argc;
  unsigned short wrapped = 65535u * argc;
  printf("%d %d %u %d %d\n", narrow / 7, narrow % 7, wrapped >> 3, narrow >> 2, __builtin_popcount(wrapped));
  volatile double numbers[] = {-2.75, 0.0, -0.0, 3e9, 1e19, 0x1p-1074, INFINITY, NAN};
  for (int i = 0; i < 8; i++) {
    double x = numbers[i];
    printf("%d %ld %lu %u %d|", (int)x, (long)x, (unsigned long)x, (unsigned)x, fpclassify(x));
    printf("%g %g %g %g %g %g %d\n", floor(x), ceil(x), trunc(x), fmin(x, 1), fmax(1, x), copysign(2, -x), x <= 0);
  }
  _Alignas(64) char aligned[3];
  unsigned long top = 1ul << 63;
  _Float16 half = 1.5 * argc;
  printf("%d %g %g %g\n", (int)((uintptr_t)aligned % 64), (double)top, (float)top, (double)(half + half));
  for (int i = 0; i < 5; i++) switch (i) {
    case 0: putchar('a');
    case 1: putchar('b'); break;
    case 3: goto done;
    default: continue;
  }
done:
  return puts("") < 0;
}
