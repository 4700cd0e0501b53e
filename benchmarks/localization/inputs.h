/* What the programs of this benchmark share. Only the code above each main is mutated. */
#include <assert.h>
#include <math.h>

float __VERIFIER_nondet_float(void);
int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);

static inline int assume_whole(int low, int high) {
  int number = __VERIFIER_nondet_int();
  __VERIFIER_assume(number >= low && number <= high);
  return number;
}

/* A reading of a 10-bit converter that spans low to high. Few values make the proofs quick. */
static inline float assume_reading(float low, float high) {
  return low + (high - low) * assume_whole(0, 1023) / 1023;
}
