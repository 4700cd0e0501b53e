/* Interpolating as a + t * (b - a) can pass b, although t is at most 1.
 *
 *   fpverify examples/lerp.c    (unsafe)
 */
#include <assert.h>

float __VERIFIER_nondet_float(void);
void __VERIFIER_assume(int);

static float lerp(float a, float b, float t) { return a + t * (b - a); }

int main(void) {
  float a = __VERIFIER_nondet_float();
  float b = __VERIFIER_nondet_float();
  float t = __VERIFIER_nondet_float();
  __VERIFIER_assume(-100.0f <= a && a <= b && b <= 100.0f);
  __VERIFIER_assume(0.0f <= t && t <= 1.0f);
  assert(lerp(a, b, t) <= b);
  return 0;
}
