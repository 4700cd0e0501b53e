#include "../inputs.h"

static float small_atan(float z) {
  float square = z * z;
  float tail = 0.2f - square / 7.0f;
  tail = 1.0f / 3.0f - square * tail;
  return z - z * square * tail;
}

static float arctangent(float x) {
  float size = fabsf(x);
  float angle = small_atan(size);
  if (size > 2.4142f)
    angle = 1.5707964f - small_atan(1.0f / size);
  else if (size > 0.4142f)
    angle = 0.7853982f + small_atan((size - 1.0f) / (size + 1.0f));
  return x < 0.0f ? -angle : angle;
}

int main(void) {
  float x = assume_reading(-5, 5);
  assert(fabsf(arctangent(x) - atanf(x)) < 5e-5f);
  return 0;
}
