#include "../inputs.h"

static float slope(float y, float rate) {
  return -rate * y;
}

static float advance(float y, float rate, float h) {
  float half = 0.5f * h;
  float k1 = slope(y, rate);
  float k2 = slope(y + half * k1, rate);
  float k3 = slope(y + half * k2, rate);
  float k4 = slope(y + h * k3, rate);
  float inner = k2 + k3;
  float mean = (k1 + 2.0f * inner + k4) / 6.0f;
  return y + h * mean;
}

int main(void) {
  float start = assume_whole(1, 8), rate = assume_whole(1, 32) / 16.0f;
  assert(fabsf(advance(start, rate, 0.125f) - start * expf(-rate / 8)) < 1e-4f);
  return 0;
}
