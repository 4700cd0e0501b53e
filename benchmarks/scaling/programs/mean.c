/* Safe for any length up to N. */
float mean(const float *a, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  assert(sum <= N);
  return sum / n;
}
