#include "../inputs.h"

static float flight_time(float rise, float height) {
  float gravity = 9.81f;
  float apex_time = rise / gravity;
  float apex = height + 0.5f * rise * apex_time;
  float fall_time = sqrtf(2.0f * apex / gravity);
  return apex_time + fall_time;
}

static float reach(float speed, float degrees, float height) {
  float angle = degrees * 3.1415927f / 180.0f;
  float forward = speed * cosf(angle);
  float rise = speed * sinf(angle);
  return forward * flight_time(rise, height);
}

int main(void) {
  float speed = assume_whole(5, 20), degrees = 5 * assume_whole(1, 14), height = assume_whole(0, 4);
  float x = reach(speed, degrees, height), slope = tanf(degrees * 0.017453293f);
  assert(x > 0.3f && fabsf(height + x * slope - 4.905f * x * x * (1 + slope * slope) / (speed * speed)) < 1e-3f);
  return 0;
}
