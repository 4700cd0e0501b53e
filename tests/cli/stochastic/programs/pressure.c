/* Exact arithmetic that keeps every register, the flags and the stack busy. */
#include <stdio.h>

#define EACH(do) do(0) do(1) do(2) do(3) do(4) do(5) do(6) do(7) do(8) do(9) do(10) do(11) do(12) do(13) do(14) do(15) do(16)
#define DECLARE(k) double x##k = seed + k; long n##k = seed * k;
#define STEP(k) x##k += table[n##k & 63] * x0; n##k += x##k > 0 ? k : i; x##k = x##k > 1000 ? x##k - 2000 : x##k;
#define SHOW(k) printf("%g %ld\n", x##k, n##k);

static float left[67], right[67];

__attribute__((noinline)) static double apply(int op, double a, double b) {
  switch (op % 6) {
  case 0: a += b; /* falls through */
  case 1: return a * b;
  case 2: return a - b;
  case 3: a *= a; /* falls through */
  case 4: return a + b;
  default: return a / 4;
  }
}

int main(int seed, char **argv) {
  double table[64];
  for (int i = 0; i < 64; i++) table[i] = apply(i, i % 5, seed + 1);
  EACH(DECLARE)
  for (int i = 0; i < 500; i++) {
    EACH(STEP)
    x0 = i % 7 - 3;
  }
  EACH(SHOW)
  for (int round = 0; round < 9; round++)
    for (int i = 0; i < 67; i++) left[i] = (right[i] += i * seed) * 3 - left[i];
  for (int i = 0; i < 67; i++) printf("%g\n", left[i]);
}
