#include "../inputs.h"

static float distance(float x0, float y0, float x1, float y1) {
  float dx = x1 - x0;
  float dy = y1 - y0;
  return sqrtf(dx * dx + dy * dy);
}

static float area(float base, float x, float y) {
  float left = distance(1.0f, 1.0f, x, y);
  float right = distance(1.0f + base, 1.0f, x, y);
  float half = (base + left + right) / 2.0f;
  float product = half * (half - base);
  product *= (half - left) * (half - right);
  return sqrtf(product);
}

int main(void) {
  float base = assume_whole(2, 8), x = assume_whole(0, 9), y = assume_whole(3, 9);
  assert(fabsf(area(base, x, y) - base * (y - 1) / 2) < 1e-3f);
  return 0;
}
