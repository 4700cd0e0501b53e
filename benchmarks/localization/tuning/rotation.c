#include "../inputs.h"

struct point {
  float x, y;
};

static struct point rotate(struct point p, struct point centre, float angle) {
  float c = cosf(angle);
  float s = sinf(angle);
  float dx = p.x - centre.x;
  float dy = p.y - centre.y;
  struct point result;
  result.x = centre.x + c * dx - s * dy;
  result.y = centre.y + s * dx + c * dy;
  return result;
}

int main(void) {
  float radius = assume_whole(1, 4), from = assume_whole(0, 12) / 2.0f, by = assume_whole(1, 12) / 4.0f;
  struct point centre = {2, -3}, p = {2 + radius * cosf(from), -3 + radius * sinf(from)};
  struct point q = rotate(p, centre, by);
  assert(fabsf(q.x - 2 - radius * cosf(from + by)) + fabsf(q.y + 3 - radius * sinf(from + by)) < 1e-4f);
  return 0;
}
