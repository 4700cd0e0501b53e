/* Safe: N writes and a read, all at unknown places of a large array. */
static float bins[10 * N];

int main(void) {
  for (int i = 0; i < N; i++)
    bins[index_below(10 * N)] = input(0, 1);
  assert(bins[index_below(10 * N)] <= 1);
}
