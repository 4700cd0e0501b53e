#include "../inputs.h"

static float larger_root(float a, float b, float c) {
  float square = b * b;
  float product = 4.0f * a * c;
  float discriminant = square - product;
  if (discriminant < 0.0f)
    return 0.0f;
  float root = sqrtf(discriminant);
  float numerator = root - b;
  float denominator = 2.0f * a;
  return numerator / denominator;
}

int main(void) {
  float a = assume_whole(1, 5), b = assume_whole(-9, 9), c = assume_whole(-9, -1);
  float x = larger_root(a, b, c);
  assert(x > 0 && fabsf((a * x + b) * x + c) < 1e-3f);
  return 0;
}
