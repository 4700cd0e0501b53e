/* Two ways to evaluate one polynomial differ by no more than the bound, which some inputs reach.
 * Scrambling the input's bits leaves ranges nothing to go by, and the products are too many for a
 * SAT solver: only trying all 2^32 inputs shows it.
 *
 *   fpverify benchmarks/all_floats.c --property reach --verdict-only --jobs 2
 */
#include <assert.h>
#include <math.h>

float __VERIFIER_nondet_float(void);

static float disagreement(float x) {
  float horner = (((0.11f * x - 0.23f) * x + 0.37f) * x - 0.41f) * x + 0.53f;
  float square = x * x;
  float estrin = (0.11f * square + (0.37f - 0.23f * x)) * square + (0.53f - 0.41f * x);
  return fabsf(horner - estrin);
}

int main(void) {
  union {
    float number;
    unsigned bits;
  } x = {__VERIFIER_nondet_float()};
  x.bits = (x.bits * 2654435761u & 0x81ffffff) | 0x3e000000;
  assert(disagreement(x.number) <= 0x1p-19f);
  return 0;
}
