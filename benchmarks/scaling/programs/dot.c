/* For `bound`: the sum of N products. */
double dot(const double *x) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += x[i] * x[N - 1 - i];
  return sum;
}
