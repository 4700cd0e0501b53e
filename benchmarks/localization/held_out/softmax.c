#include "../inputs.h"

static float probability(const float *scores, int n, int chosen) {
  float largest = scores[0];
  for (int i = 1; i < n; i++)
    if (scores[i] > largest)
      largest = scores[i];
  float total = 0.0f;
  for (int i = 0; i < n; i++) {
    float shifted = scores[i] - largest;
    total += expf(shifted);
  }
  float own = expf(scores[chosen] - largest);
  return own / total;
}

int main(void) {
  float a = assume_whole(-4, 4), b = assume_whole(-4, 4), scores[] = {100 + a, 100, 100 + b};
  assert(fabsf(probability(scores, 3, 1) * (expf(a) + 1 + expf(b)) - 1) < 1e-5f);
  return 0;
}
