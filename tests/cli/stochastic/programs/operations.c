/* Reads operations and their operands' bits, and prints the bits of each result. */
#include <math.h>
#include <stdio.h>

#define APPLY(real, bits, suffix)                                              \
  static unsigned long long apply_##real(int op, unsigned long long *given) {  \
    union { real x; bits pattern; } a, b, c;                                   \
    a.pattern = given[0], b.pattern = given[1], c.pattern = given[2];          \
    switch (op) {                                                              \
    case 0: a.x = a.x + b.x; break;                                            \
    case 1: a.x = a.x - b.x; break;                                            \
    case 2: a.x = a.x * b.x; break;                                            \
    case 3: a.x = a.x / b.x; break;                                            \
    case 4: a.x = fma##suffix(a.x, b.x, c.x); break;                           \
    case 5: a.x = sqrt##suffix(a.x); break;                                    \
    case 6: a.x = (float)a.x; break;                                           \
    case 7: a.x = (long long)given[0]; break;                                  \
        case 8: a.x = (int)given[0]; break;                                        \
    case 9: a.x = 4 * a.x; break;                                              \
    }                                                                          \
    return a.x != a.x ? 1 : a.pattern;                                         \
  }

APPLY(float, unsigned, f)
APPLY(double, unsigned long long, )

int main(void) {
  int width, op;
  unsigned long long given[3];
  while (scanf("%d %d %llu %llu %llu", &width, &op, given, given + 1, given + 2) == 5)
    printf("%llu\n", width == 32 ? apply_float(op, given) : apply_double(op, given));
  return 0.1 + width > 100;
}
