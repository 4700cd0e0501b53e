#include "motor.h"

static float clamp(float x, float low, float high) {
  return x < low ? low : x > high ? high : x;
}

void pi_init(struct pi *control, float kp) {
  control->kp = kp;
  control->ki = kp * 20.0f / SAMPLE_HZ;
  control->integral = 0.0f;
}

/* The duty cycle, from 0 to 1. */
float pi_step(struct pi *control, float error) {
  control->integral = clamp(control->integral + control->ki * error, 0.0f, 1.0f);
  return clamp(control->kp * error + control->integral, 0.0f, 1.0f);
}
