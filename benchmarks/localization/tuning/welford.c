#include "../inputs.h"

static float variance(const float *x, int n) {
  float mean = 0.0f;
  float squares = 0.0f;
  for (int i = 0; i < n; i++) {
    float before = x[i] - mean;
    mean += before / (i + 1);
    float after = x[i] - mean;
    squares += before * after;
  }
  return squares / (n - 1);
}

int main(void) {
  float base = assume_whole(-20, 20), gap = assume_whole(1, 16) / 4.0f;
  float x[] = {base, base + 3 * gap, base + gap, base + 2 * gap};
  assert(fabsf(variance(x, 4) - gap * gap * 5 / 3) < 1e-3f);
  return 0;
}
