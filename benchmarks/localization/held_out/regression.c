#include "../inputs.h"

static float predict(const float *y, int n, float at) {
  float sum_x = 0.0f, sum_y = 0.0f, sum_xx = 0.0f, sum_xy = 0.0f;
  for (int i = 0; i < n; i++) {
    sum_x += i;
    sum_y += y[i];
    sum_xx += i * i;
    sum_xy += i * y[i];
  }
  float covariance = n * sum_xy - sum_x * sum_y;
  float spread = n * sum_xx - sum_x * sum_x;
  float slope = covariance / spread;
  float intercept = (sum_y - slope * sum_x) / n;
  return intercept + slope * at;
}

int main(void) {
  float a = assume_whole(-6, 6), b = assume_whole(-6, 6), noise = assume_whole(-2, 2);
  float y[] = {a + noise, a + b - noise, a + 2 * b - noise, a + 3 * b + noise};
  assert(fabsf(predict(y, 4, 7) - (a + 7 * b)) < 1e-3f);
  return 0;
}
