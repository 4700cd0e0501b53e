/* Rounding is symmetric, so an odd polynomial is odd in floats too. Scrambling the input's bits
 * leaves ranges nothing to go by, and only trying all 2^32 inputs shows it.
 *
 *   fpverify benchmarks/all_floats.c --property reach --verdict-only --jobs 2
 */
#include <assert.h>

float __VERIFIER_nondet_float(void);

static float odd(float x) {
  float square = x * x;
  return ((((square + 0.11f) * square - 0.23f) * square + 0.37f) * square - 0.41f) * square * x;
}

int main(void) {
  union {
    float number;
    unsigned bits;
  } x = {__VERIFIER_nondet_float()};
  x.bits = (x.bits * 2654435761u & 0x81ffffff) | 0x3e000000;
  assert(odd(x.number) >= -odd(-x.number));
  return 0;
}
