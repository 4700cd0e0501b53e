/* A polynomial for the sine stays within [-1, 1] on a quarter turn, for every float there.
 *
 *   fpverify examples/sine.c    (safe)
 */
#include <assert.h>

float __VERIFIER_nondet_float(void);
void __VERIFIER_assume(int);

static float sine(float x) {
  float square = x * x;
  return x * (1.0f + square * (-1.0f / 6 + square * (1.0f / 120 - square / 5040)));
}

int main(void) {
  float x = __VERIFIER_nondet_float();
  __VERIFIER_assume(-1.5707964f <= x && x <= 1.5707964f);
  float y = sine(x);
  assert(-1.0f <= y && y <= 1.0f);
  return 0;
}
