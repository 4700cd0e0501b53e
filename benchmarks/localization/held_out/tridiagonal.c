#include "../inputs.h"

static void solve(float side, float diagonal, const float *rhs, float *x) {
  float upper[4], reduced[4];
  upper[0] = side / diagonal;
  reduced[0] = rhs[0] / diagonal;
  for (int i = 1; i < 4; i++) {
    float pivot = diagonal - side * upper[i - 1];
    upper[i] = side / pivot;
    reduced[i] = (rhs[i] - side * reduced[i - 1]) / pivot;
  }
  x[3] = reduced[3];
  for (int i = 2; i >= 0; i--)
    x[i] = reduced[i] - upper[i] * x[i + 1];
}

int main(void) {
  float s = assume_whole(-2, 2), d = assume_whole(5, 9), k = assume_whole(-5, 5), x[4] = {0};
  float rhs[] = {d + s * k, s + d * k + 3 * s, s * k + 3 * d - 2 * s, 3 * s - 2 * d};
  solve(s, d, rhs, x);
  assert(fabsf(x[0] - 1) + fabsf(x[1] - k) + fabsf(x[2] - 3) + fabsf(x[3] + 2) < 1e-4f);
  return 0;
}
