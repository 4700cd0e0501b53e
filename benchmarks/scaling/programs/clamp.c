/* Unsafe through a slip that one edit mends: a limiter that runs for N steps. */
static float limit(float x) {
  if (x > 1)
    return 1;
  if (x < -1)
    return -x;
  return x;
}

int main(void) {
  float level = 0, peak = 0;
  for (int i = 0; i < N; i++) {
    level = limit(0.5f * level + input(-2, 2));
    if (level > peak)
      peak = level;
  }
  assert(peak <= 1);
}
