#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#define SQUARE(v) ((v) * (v))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

typedef struct { float gain, history[3]; unsigned ticks; } Filter;
struct node { double value; struct node *next; };
struct flags { unsigned mode : 3; int gain : 5; _Bool is_on; };
float level = 0.25f;

static void reset(Filter *self) {
  memset(self->history, 0, sizeof self->history);
  self->ticks++;
}

static Filter scaled(Filter old, float level) {
  old.gain *= level;
  return old;
}

static float smooth(float sample) {
  static float calls = 100;
  calls = 0.5f * calls + sample + level;
  return calls;
}

static float other(float sample) {
  static float calls = 2;
  calls -= sample;
  return calls;
}

static double factorial(int n) {
  if (n <= 1) {
    return 1;
  }
  double rest = factorial(n - 1);
  return n * rest;
}

static float sum(const float *values, int count) {
  float total = 0;
  for (int i = 0; i < count; i++) {
    total += values[i];
  }
  return total;
}

int main(void) {
  Filter filter = {1.5f, {7, 8, 9}, 4000000000u}, copy;
  copy = filter;
  reset(&filter);
  copy = scaled(copy, 3);
  memmove(copy.history + 1, copy.history, 2 * sizeof(float));
  float total = sum(copy.history, 3);
  int k = 1, exponent = 99;
  float *slot = &filter.gain;
  *slot += frexpf(total, &exponent);
  filter.history[k + 1] = 5.5f;
  double whole = 0;
  double fraction = modf(filter.history[2] * 1.5, &whole);
  union { float real; unsigned bits; unsigned char bytes[4]; } word = {-total};
  word.bits = word.bits >> 1 | word.bytes[3];
  struct flags flags = {5, -3, 0};
  flags.gain = flags.gain - flags.mode;
  flags.mode += 6;
  flags.is_on = word.bytes[3];
  unsigned long large = 18000000000000000000ul;
  large = (large - 1) / 2 + (unsigned)-k + (signed char)word.bytes[3];
  unsigned char small = 250;
  small += 10;
  k = small++ + 10, exponent = k;
  --k;
  float t = 1;
  {
    total += t;
    float t = 50, level = t + 1;
    total += t * level;
  }
  total += t + level;
  t = smooth(t);
  t = other(t);
  t = smooth(SQUARE(t + 1)) + LARGER(k, exponent * 0.5f);
  fraction = k > 3 && !(t < 0) ? factorial(3) : -fraction;
  if (!k || total < 2.5f) {
    total = 0;
  }
  while (!(k < 12)) {
    k--;
  }
  switch (k + 1) {
  case 12:
    total = (float)(int)(total / 7.0);
  }
  short grid[2][2] = {{1, -2}, {3}};
  grid[k % 2][1] = grid[0][k % 2] * 300 != 4;
  struct node last = {2.5, 0}, *list = malloc(sizeof *list);
  list->next = &last;
  list->value = list->next->value / 3;
  if (list->next) {
    list->next->value = -0.0;
  }
  double complex turn = 2 + 3 * I;
  long double wide = 1.0L / 3 + creal(turn);
  wide = sqrtf(total) + fabsl(-wide) + (&filter.history[2] - filter.history);
  reach_error();
}
