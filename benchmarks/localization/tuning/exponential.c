#include "../inputs.h"

static float reduced_exp(float r) {
  float term = 1.0f;
  float sum = 1.0f;
  for (int k = 1; k <= 6; k++) {
    term = term * r / k;
    sum += term;
  }
  return sum;
}

static float exponential(float x) {
  float small = x / 4.0f;
  float power = reduced_exp(small);
  float square = power * power;
  return square * square;
}

int main(void) {
  float x = assume_reading(-2, 2);
  assert(fabsf(exponential(x) / expf(x) - 1) < 2e-5f);
  return 0;
}
