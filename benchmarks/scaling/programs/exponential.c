/* For `search`: N terms of a Taylor series, which cancel where x is negative. */
double exponential(double x) {
  double sum = 1, term = 1;
  for (int i = 1; i <= N; i++) {
    term = term * x / i;
    sum += term;
  }
  return sum;
}
