#include "../inputs.h"

static float cubic(float t) {
  float square = t * t;
  return square * t - 2.0f * t + 3.0f;
}

static float simpson(float a, float b) {
  float h = (b - a) / 4.0f;
  float sum = cubic(a) + cubic(b);
  for (int i = 1; i < 4; i++) {
    float weight = i % 2 == 1 ? 4.0f : 2.0f;
    float t = a + i * h;
    sum += weight * cubic(t);
  }
  return sum * h / 3.0f;
}

int main(void) {
  float b = assume_reading(1.5f, 3);
  assert(fabsf(simpson(1, b) - (b * b * b * b / 4 - b * b + 3 * b - 2.25f)) < 1e-4f);
  return 0;
}
