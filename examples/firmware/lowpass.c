#include "motor.h"

#define CUTOFF_HZ 40.0f

void lowpass_init(struct lowpass *filter) {
  float turn = 6.2831853f * CUTOFF_HZ / SAMPLE_HZ;
  filter->gain = turn / (1.0f + turn);
  filter->value = 0.0f;
}

float lowpass_step(struct lowpass *filter, float rpm) {
  filter->value += filter->gain * (rpm - filter->value);
  return filter->value;
}
