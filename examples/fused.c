/* The difference of two equal products is zero, until the compiler fuses one into the subtraction.
 *
 *   fpverify examples/fused.c --function cross_with_itself --range x=1..2 --range y=1..2    (safe)
 *   fpverify examples/fused.c --function cross_with_itself --range x=1..2 --range y=1..2 --fp-contract any    (unsafe)
 */
#include <assert.h>

static float cross(float ax, float ay, float bx, float by) { return ax * by - ay * bx; }

void cross_with_itself(float x, float y) { assert(cross(x, y, x, y) == 0.0f); }
