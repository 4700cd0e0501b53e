#include "../inputs.h"

static float energy_cost(float units) {
  float cost = 0.0f;
  if (units > 500.0f) {
    cost += (units - 500.0f) * 0.3f;
    units = 500.0f;
  }
  if (units > 100.0f) {
    cost += (units - 100.0f) * 0.2f;
    units = 100.0f;
  }
  return cost + units * 0.125f;
}

static float bill(float units, int days) {
  float standing = days * 0.25f;
  float net = standing + energy_cost(units);
  return net * 1.05f;
}

int main(void) {
  float units = 5 * assume_whole(0, 160), days = assume_whole(28, 31);
  float net = days / 4 + units / 8 + 0.075f * fmaxf(units - 100, 0) + 0.1f * fmaxf(units - 500, 0);
  assert(fabsf(bill(units, days) - 1.05f * net) < 1e-3f);
  return 0;
}
