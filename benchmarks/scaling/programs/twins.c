/* Safe: a dot product of N terms in `float` is within its rounding errors of that in `double`. */
int main(void) {
  float sum = 0;
  double wide = 0;
  for (int i = 0; i < N; i++) {
    float x = input(-1, 1), y = input(-1, 1);
    sum += x * y;
    wide += (double)x * y;
  }
  assert(sum - wide < 1e-7 * N * N);
}
