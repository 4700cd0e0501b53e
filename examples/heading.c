/* Normalizing a vector divides zero by zero when the vector is zero, or merely so short that its
 * squares underflow.
 *
 *   fpverify examples/heading.c --function normalize --range v=-1..1 --property nan    (unsafe)
 *   fpverify examples/heading.c --function normalize --range v=-1..1 --range v.x=0.001..1 --property nan    (safe)
 */
#include <math.h>

struct vector {
  float x, y;
};

void normalize(struct vector *v) {
  float length = sqrtf(v->x * v->x + v->y * v->y);
  v->x /= length;
  v->y /= length;
}
