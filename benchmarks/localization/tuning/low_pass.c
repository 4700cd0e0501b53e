#include "../inputs.h"

static float smoothing(float cutoff, float period) {
  float constant = 1.0f / (6.2831853f * cutoff);
  float total = constant + period;
  return period / total;
}

static float step_response(float level, float cutoff, int steps) {
  float alpha = smoothing(cutoff, 0.01f);
  float state = 0.0f;
  for (int i = 0; i < steps; i++) {
    float error = level - state;
    state = state + alpha * error;
  }
  return state;
}

int main(void) {
  float level = assume_whole(1, 10), cutoff = assume_whole(1, 20);
  float kept = 1 / (1 + 0.062831853f * cutoff);
  assert(fabsf(step_response(level, cutoff, 3) - level * (1 - kept * kept * kept)) < 1e-4f);
  return 0;
}
