/* Safe: the first of N weights is no more than the whole. */
int main(void) {
  float first = input(0, 1e6f), whole = first;
  for (int i = 1; i < N; i++)
    whole += input(0, 1e6f);
  assert(whole == 0 || first / whole <= 1);
}
