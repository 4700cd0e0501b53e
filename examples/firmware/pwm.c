#include "motor.h"

#define PERIOD_TICKS 4200

uint16_t pwm_compare(float duty) {
  return (uint16_t)(duty * PERIOD_TICKS + 0.5f);
}
