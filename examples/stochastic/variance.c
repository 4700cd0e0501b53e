/* Two ways to find a variance. Both print nine digits, and only one deserves them.
 *
 *   fpverify stochastic examples/stochastic/variance.c --localize --tolerance 1e-3
 */
#include <math.h>
#include <stdio.h>

enum { COUNT = 1000 };

static float from_squares(const float *x) {
  float sum = 0, squares = 0;
  for (int i = 0; i < COUNT; i++) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  return (squares - sum * sum / COUNT) / COUNT;
}

static float from_deviations(const float *x) {
  float mean = 0, squares = 0;
  for (int i = 0; i < COUNT; i++) mean += x[i] / COUNT;
  for (int i = 0; i < COUNT; i++) squares += (x[i] - mean) * (x[i] - mean);
  return squares / COUNT;
}

int main(void) {
  float readings[COUNT];
  for (int i = 0; i < COUNT; i++) readings[i] = 100 + sinf(i);
  printf("from squares    %.9f\n", from_squares(readings));
  printf("from deviations %.9f\n", from_deviations(readings));
}
