/* Goes before every program, along with a definition of its size N. */
#include <assert.h>
float __VERIFIER_nondet_float(void);
int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);

static float input(float low, float high) {
  float x = __VERIFIER_nondet_float();
  __VERIFIER_assume(low <= x && x <= high);
  return x;
}

static int index_below(int count) {
  int i = __VERIFIER_nondet_int();
  __VERIFIER_assume(0 <= i && i < count);
  return i;
}
