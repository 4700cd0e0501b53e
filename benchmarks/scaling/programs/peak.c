/* Safe for any length up to N. */
float peak(const float *a, int n) {
  float most = 0;
  for (int i = 0; i < n; i++)
    if (a[i] > most)
      most = a[i];
  assert(most <= 1);
  return most;
}
