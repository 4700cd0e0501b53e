#include "../inputs.h"

static float mix(float from, float to, float t) {
  float span = to - from;
  return from + t * span;
}

static float bezier(const float *p, float t) {
  float a = mix(p[0], p[1], t);
  float b = mix(p[1], p[2], t);
  float c = mix(p[2], p[3], t);
  float d = mix(a, b, t);
  float e = mix(b, c, t);
  return mix(d, e, t);
}

int main(void) {
  float p[] = {1, assume_whole(-4, 4), assume_whole(-4, 4), 7}, t = assume_whole(0, 16) / 16.0f, u = 1 - t;
  assert(fabsf(bezier(p, t) - (u * u * u + 3 * u * t * (u * p[1] + t * p[2]) + 7 * t * t * t)) < 1e-4f);
  return 0;
}
