#include "../inputs.h"

static float interpolate(const float *table, float x) {
  float position = (x - 1.0f) * 2.0f;
  int index = (int)position;
  if (index > 3)
    index = 3;
  float fraction = position - index;
  float left = table[index];
  float right = table[index + 1];
  float rise = right - left;
  return left + fraction * rise;
}

int main(void) {
  const float squares[] = {1, 2.25f, 4, 6.25f, 9};
  float x = assume_reading(1, 3);
  float excess = interpolate(squares, x) - x * x;
  assert(excess > -1e-5f && excess < 0.0626f);
  return 0;
}
