/* Safe: a filter stays within the range of its N inputs. */
int main(void) {
  float level = 0;
  for (int i = 0; i < N; i++) {
    level = 0.875f * level + 0.125f * input(-1, 1);
    assert(level <= 1.5f);
  }
}
