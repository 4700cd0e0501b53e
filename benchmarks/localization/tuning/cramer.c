#include "../inputs.h"

static float determinant(float a, float b, float c, float d) {
  float falling = a * d;
  float rising = b * c;
  return falling - rising;
}

static void solve(const float *m, float p, float q, float *x, float *y) {
  float whole = determinant(m[0], m[1], m[2], m[3]);
  float first = determinant(p, m[1], q, m[3]);
  float second = determinant(m[0], p, m[2], q);
  *x = first / whole;
  *y = second / whole;
}

int main(void) {
  float m[] = {assume_whole(4, 7), assume_whole(1, 3), assume_whole(-3, -1), 5};
  float p = assume_whole(-5, 5), q = assume_whole(-5, 5), x, y;
  solve(m, p, q, &x, &y);
  assert(fabsf(m[0] * x + m[1] * y - p) + fabsf(m[2] * x + m[3] * y - q) < 1e-4f);
  return 0;
}
