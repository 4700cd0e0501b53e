/* Unsafe through rounding: a clock adds N steps that binary32 cannot hold. */
int main(void) {
  float start = input(1000, 1001);
  float now = start;
  for (int i = 0; i < N; i++)
    now += 0.001f; /* the fault */
  double elapsed = (double)now - start;
  assert(elapsed > 0.000999 * N && elapsed < 0.001001 * N);
}
