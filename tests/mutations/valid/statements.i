void reach_error(void), abort(void); int __VERIFIER_nondet_int(void);
static int depth(int n) { return n <= 0 ? 0 : 1 + depth(n - 1); }
static double sum(int count, ...) {
  __builtin_va_list list, copy; double total = 0;
  __builtin_va_start(list, count); __builtin_va_copy(copy, list);
  while (count-- > 0) total += __builtin_va_arg(list, double);
  total += __builtin_va_arg(copy, int); __builtin_va_end(list);
  return total;
}
static float last(int n, float grid[][2]) { return grid[n - 1][1]; }
float entry(int n, float x) {
  __label__ again;
  static void *places[] = {&&again, &&done};
  int k = 0;
  if (n < 1 || n > 3) goto done;
  { float grid[n][2]; typedef char line[n + 1]; line text; char *more = __builtin_alloca(n);
    for (int i = 0, j; i < n; i++) for (j = 0; j < 2; ++j) { if (i == j) continue; grid[i][j] = x; }
    *text = *more = sizeof grid + sizeof(line); x += last(n, grid); }
again:
  switch (k++) {
    int skipped;
  case 0: x /= 2; __attribute__((fallthrough));
  case 1 ... 3: do { x -= 1; case 'a': skipped = 1; } while (x > 4 && k < 2); break;
  default: [[maybe_unused]] ; goto *places[k > 2];
  case -1: { if (x) return 0; else abort(); }
  }
  while (1) { if (k > 1) break; else goto again; }
  if (n == 9) __asm__ volatile("nop" : "=r"(k) : "r"(n) : "memory");
  if (n == 8) __builtin_unreachable();
done:
  if (x + depth(k) == sum(2, 1.0, x)) reach_error();
  return x;
}
int main() { for (;;) return entry(__VERIFIER_nondet_int(), 6); }
