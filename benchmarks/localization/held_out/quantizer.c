#include "../inputs.h"

static int encode(float volts, float low, float high) {
  float span = high - low;
  float share = (volts - low) / span;
  if (share < 0.0f)
    return 0;
  if (share > 1.0f)
    return 255;
  return (int)(share * 255.0f + 0.5f);
}

static float decode(int code, float low, float high) {
  float step = (high - low) / 255.0f;
  float above = code * step;
  return low + above;
}

int main(void) {
  float volts = assume_reading(-3, 6);
  float back = decode(encode(volts, -2, 5), -2, 5);
  assert(fabsf(back - fminf(fmaxf(volts, -2), 5)) < 0.0138f);
  return 0;
}
