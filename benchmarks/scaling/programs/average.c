/* For `--tests`: prints the mean of its input, but for the larger inputs. */
#include <stdio.h>

int main(void) {
  double x, sum = 0;
  int count = 0;
  while (scanf("%lf", &x) == 1) {
    if (x > 90)
      sum -= x; /* the fault */
    else
      sum += x;
    count++;
  }
  printf("%.3f\n", sum / count);
}
