/* Safe: N inputs of at most 1 sum to at most N. */
static float samples[N];

int main(void) {
  for (int i = 0; i < N; i++)
    samples[i] = input(0, 1);
  float sum = 0;
  for (int i = 0; i < N; i++)
    sum += samples[i];
  assert(sum <= N);
}
