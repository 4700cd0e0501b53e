/* The speed loop of a small motor, which runs a thousand times a second on a Cortex-M4. */
#ifndef MOTOR_H
#define MOTOR_H

#include <stdint.h>

#define SAMPLE_HZ 1000.0f

struct lowpass {
  float gain, value;
};

void lowpass_init(struct lowpass *filter);
float lowpass_step(struct lowpass *filter, float rpm);

struct pi {
  float kp, ki, integral;
};

void pi_init(struct pi *control, float kp);
float pi_step(struct pi *control, float error);

uint16_t pwm_compare(float duty);

#endif
