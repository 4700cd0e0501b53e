#include "../inputs.h"

static float first_guess(float x) {
  float scale = 1.0f;
  while (x > 4.0f) {
    x = x / 4.0f;
    scale = scale * 2.0f;
  }
  float line = 0.7f + x / 3.0f;
  return scale * line;
}

static float square_root(float x) {
  float root = first_guess(x);
  for (int step = 0; step < 2; step++) {
    float quotient = x / root;
    root = 0.5f * (root + quotient);
  }
  return root;
}

int main(void) {
  float x = assume_reading(1, 200);
  float root = square_root(x);
  assert(fabsf(root * root - x) < 1e-5f * x);
  return 0;
}
