#include "../inputs.h"

static float wrap(float degrees) {
  float turns = floorf(degrees / 360.0f);
  float rest = degrees - 360.0f * turns;
  if (rest >= 180.0f)
    rest = rest - 360.0f;
  return rest;
}

static float turn_toward(float heading, float target, float limit) {
  float error = wrap(target - heading);
  if (error > limit)
    error = limit;
  if (error < -limit)
    error = -limit;
  return heading + error;
}

int main(void) {
  int heading = 5 * assume_whole(0, 71), offset = 5 * assume_whole(-36, 35), laps = assume_whole(-1, 1);
  float next = turn_toward(heading, heading + offset + 360 * laps, 30);
  assert(next == heading + (offset > 30 ? 30 : offset < -30 ? -30 : offset));
  return 0;
}
