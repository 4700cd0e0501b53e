void __VERIFIER_assert(int), __VERIFIER_assume(int);
float __VERIFIER_nondet_float(void); int __VERIFIER_nondet_int(void);
struct pair { float x; int y; } pairs[2];
static struct pair swap(struct pair p) { return (struct pair){.y = p.x, .x = p.y}; }
double entry(float x, int n, double *p, _Bool b, unsigned char c) {
  long double w = x * 0.1L - 3; _Float16 h = x; _Float128 q = w / 7; unsigned long long u = 0xffull << c;
  _Complex double z = __builtin_complex(1.0, *p), y = z * ~z / (z + 2);
  n += n << 2 | n >> 1 & ~n ^ 5; n %= 7; u /= c + 1u; x *= x + h; b++; --*p; c >>= b;
  __imag__ z -= x ?: 1; w += b ? q : n < 0 || !u && z == y;
  float a[4] = {x, -x}, *end = a + 4, (*whole)[4] = &a; void *any = &n;
  1[a] = (*whole)[end - a - 1] + *(int *)any + (end > a) + (char)(long)end;
  pairs[b] = n ? swap(pairs[0]) : (pairs[1].y++, *pairs); (&pairs[1])->x = swap(pairs[1]).x;
  n = ({ int t = sizeof x + sizeof(int[3]) + __alignof__(w); t * 2; }) + sizeof __func__;
  n += _Generic(x + 1, float: 1, char *: 2, default: 3) + __builtin_choose_expr(1, 2, x);
  n += __builtin_types_compatible_p(int, long) + __builtin_constant_p(3 / 2) + __builtin_expect(n, 0);
  n += __builtin_isnan(x) + __builtin_fpclassify(0, 1, 2, 3, 4, w) + __builtin_isless(x, 1.0);
  n += __builtin_clz(n) + __builtin_popcountll(u) + __builtin_bswap32(n) + __builtin_signbit(q);
  if (__builtin_mul_overflow(n, u, &c)) x = __builtin_nanf("1") + __builtin_inf();
  (void)(0 ? (void)0 : __VERIFIER_assert(x * x + a[1] >= 0 || x != x));
  return (unsigned)x + (float)u + __builtin_fabs(y) + 017 + 0b11 + 1'000 + '\n';
}
int main(void) {
  float x = __VERIFIER_nondet_float(); double d = 5.;
  __VERIFIER_assume(x >= -1 && x <= 1e2f);
  return entry(x, __VERIFIER_nondet_int(), &d, 1, 3) > 0;
}
