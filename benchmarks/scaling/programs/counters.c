/* Safe: each of N updates reads what the earlier ones may have written. */
static float bins[1000];

int main(void) {
  for (int i = 0; i < N; i++)
    bins[index_below(1000)] += input(0, 1);
  assert(bins[index_below(1000)] <= N);
}
