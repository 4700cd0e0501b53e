#include "../inputs.h"

static float power(float base, int exponent) {
  float result = 1.0f;
  while (exponent > 0) {
    if (exponent % 2 == 1)
      result = result * base;
    base = base * base;
    exponent = exponent / 2;
  }
  return result;
}

static float payment(float principal, float percent, int years) {
  float rate = percent / 100.0f;
  float growth = power(1.0f + rate, years);
  float interest = principal * rate;
  return interest * growth / (growth - 1.0f);
}

int main(void) {
  float percent = assume_whole(2, 12), owed = 1000;
  int years = assume_whole(1, 7);
  float yearly = payment(owed, percent, years);
  for (int year = 0; year < years; year++)
    owed += owed * percent / 100 - yearly;
  assert(fabsf(owed) < 0.05f);
  return 0;
}
