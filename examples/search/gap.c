#include <math.h>

/* The distance between the roots of two neighbouring numbers. */
double gap(double x) {
  return sqrt(x + 1) - sqrt(x);
}
