/* For `stochastic`: N terms of a series. */
int printf(const char *, ...);

int main(void) {
  double sum = 0;
  for (int i = 1; i <= N; i++) {
    double x = i * 0.001;
    sum += x / (1 + x * x);
  }
  printf("%.17g\n", sum);
}
