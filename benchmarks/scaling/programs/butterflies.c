/* Safe: a fast Hadamard transform of N inputs, which has the data flow of an FFT. */
int main(void) {
  static float x[2 * N];
  int size = 1;
  while (size < N)
    size *= 2;
  for (int i = 0; i < size; i++)
    x[i] = input(-1, 1);
  for (int half = 1; half < size; half *= 2)
    for (int start = 0; start < size; start += 2 * half)
      for (int i = start; i < start + half; i++) {
        float a = x[i], b = x[i + half];
        x[i] = (a + b) * 0.5f;
        x[i + half] = (a - b) * 0.5f;
      }
  assert(x[index_below(size)] <= 1);
}
