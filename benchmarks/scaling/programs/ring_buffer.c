/* Safe: an endless delay line of N samples, in one struct with its index. */
static struct {
  int head;
  float samples[N];
} line;

int main(void) {
  for (;;) {
    float oldest = line.samples[line.head];
    line.samples[line.head] = input(-1, 1);
    line.head = (line.head + 1) % N;
    assert(oldest <= 1);
  }
}
