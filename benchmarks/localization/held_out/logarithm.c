#include "../inputs.h"

static float logarithm(float x) {
  int halvings = 0;
  while (x > 1.5f) {
    x = x * 0.5f;
    halvings++;
  }
  float z = (x - 1.0f) / (x + 1.0f);
  float square = z * z;
  float tail = 1.0f / 3.0f + square / 5.0f;
  float series = z + z * square * tail;
  return 2.0f * series + halvings * 0.6931472f;
}

int main(void) {
  float x = assume_reading(1, 40);
  assert(fabsf(logarithm(x) - logf(x)) < 1e-5f);
  return 0;
}
