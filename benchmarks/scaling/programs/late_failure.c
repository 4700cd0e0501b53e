/* Unsafe, but only after all of N inputs. */
int main(void) {
  float total = 0;
  for (int i = 0; i < N; i++) {
    float rate = input(1, 2);
    total = total + rate * 0.5f;
  }
  assert(total < 0.5f * N);
}
