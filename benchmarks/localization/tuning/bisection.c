#include "../inputs.h"

static float residual(float t, float x) {
  float cube = t * t * t;
  return cube - x;
}

static float cube_root(float x) {
  float low = 1.0f;
  float high = 5.0f;
  for (int i = 0; i < 8; i++) {
    float middle = (low + high) / 2.0f;
    if (residual(middle, x) > 0.0f)
      high = middle;
    else
      low = middle;
  }
  float width = high - low;
  return low + 0.5f * width;
}

int main(void) {
  float x = assume_reading(1, 124);
  assert(fabsf(cube_root(x) - cbrtf(x)) < 0.0079f);
  return 0;
}
