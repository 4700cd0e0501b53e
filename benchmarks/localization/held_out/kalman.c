#include "../inputs.h"

struct estimate {
  float mean, variance;
};

static void predict(struct estimate *e, float motion, float noise) {
  e->mean += motion;
  e->variance += noise;
}

static void correct(struct estimate *e, float measured, float noise) {
  float innovation = measured - e->mean;
  float total = e->variance + noise;
  float gain = e->variance / total;
  e->mean = e->mean + gain * innovation;
  float kept = 1.0f - gain;
  e->variance = kept * e->variance;
}

int main(void) {
  float motion = assume_whole(-3, 3), measured = assume_whole(-6, 6), noise = assume_whole(1, 6);
  struct estimate e = {1, 2};
  predict(&e, motion, 0.5f);
  correct(&e, measured, noise);
  float weight = 1 / 2.5f + 1 / noise;
  assert(fabsf(e.variance * weight - 1) + fabsf(e.mean * weight - (1 + motion) / 2.5f - measured / noise) < 1e-4f);
  return 0;
}
