/* GNU C, and the C23 that gcc 12 takes. */
#include "common.h"
#include <complex.h>
#include <fenv.h>

struct packed { char c; int i; short s : 9; long long l : 60; } __attribute__((packed));
#pragma pack(push, 2)
struct limited { char c; double d; int bits : 31, more : 31; };
#pragma pack(pop)
struct aligned { char c; int i __attribute__((aligned(16))); char d; int j __attribute__((packed)); };
typedef int wide_int __attribute__((aligned(8))), byte __attribute__((mode(QI)));
enum __attribute__((packed)) tiny { TINY = 200 };
enum huge { HUGE_ONE = 1ull << 40, SMALL_ONE = 1 };
typedef float vector __attribute__((vector_size(16)));
static const vector never_used = {1, 2, 3, 4};
vector never_called(vector a) { __asm__("nop"); return a + never_used * a[0]; }

#define LAYOUT(type) out(sizeof(type)), out(_Alignof(type)), out(__alignof__(type))
void test_attributes(void) {
  LAYOUT(struct packed), LAYOUT(struct limited), LAYOUT(struct aligned), LAYOUT(struct { char c; wide_int i; });
  LAYOUT(byte), LAYOUT(enum tiny), LAYOUT(enum huge), LAYOUT(struct {}), LAYOUT(double), LAYOUT(vector), LAYOUT(__float128);
  out(sizeof HUGE_ONE), out(sizeof SMALL_ONE), out(__builtin_offsetof(struct aligned, j));
  struct packed p = {1, -2, -3, -4};
  struct { unsigned long long wide : 40; } s = {0xffffffffff};
  out(p.i), out(p.s), out(p.l), out(s.wide + 1), out(-s.wide), out(s.wide + 1ull);
}

static int original(int n) { return n + 1; }
int other_name(int) __attribute__((alias("original")));
typedef union { int *i; long *l; } either __attribute__((transparent_union));
static int first(either e) { return *e.i; }

void test_expressions(void) {
  int n = 0, table[8] = {[1 ... 5] = 3, [2] = 4};
  __auto_type half = 0.5f;
  typeof(half) *where = &half;
  out(n++ ?: 7), out(n++ ?: 7), out(n), out(table[2] + table[5] + table[6]), OUT(*where), out(0b101), out('\e');
  out(({ __label__ done; int r = 1; if (n) goto done; r = 2; done: r; })), out(other_name(1)), out(first(&n));
  out(__builtin_types_compatible_p(const int, int)), out(__builtin_choose_expr(0, 1.0, 'x')), out(__builtin_expect(n, 1));
  out(__builtin_constant_p(3 + 4)), out(__builtin_constant_p(n)), out(sizeof(void)), out((void *)&table[1] - (void *)table);
  static void *steps[] = {&&one, &&two};
  n = 0;
again: __attribute__((unused))
  n += 0;
  goto *steps[n++];
one:
  out(1);
  goto again;
two:
  [[maybe_unused]] int unused;
  switch (n) { case 1 ... 2: out(2); [[fallthrough]]; default: __attribute__((unused)); }
  __asm__ volatile("" ::: "memory");
  char *room = __builtin_alloca(n);
  out(room[1] = 5);
}

void test_bits(void) {
  unsigned long long values[] = {1, 0x80, 0x80000000, 0xffffffff, 0x123456789abcdef0, -1ull};
  for (unsigned i = 0; i < COUNT(values); i++) {
    unsigned long long v = values[i], u;
    signed char c;
    int n;
    out(__builtin_clz(v)), out(__builtin_clzl(v)), out(__builtin_clzll(v)), out(__builtin_ctz(v)), out(__builtin_ffsll(v));
    out(__builtin_popcountll(v)), out(__builtin_parity(v)), out(__builtin_bswap16(v)), out(__builtin_bswap64(v));
    out(__builtin_mul_overflow(v, v, &u)), out(u), out(__builtin_add_overflow((int)v, -1, &c)), out(c);
    out(__builtin_sub_overflow(0, v, &n)), out(n);
#ifdef __SIZEOF_INT128__
    unsigned __int128 square = (unsigned __int128)v * v;
    out(square >> 64), OUT((float)square), out((__int128)square / -3), out((unsigned __int128)(1e20 * i) >> 8);
#endif
  }
}

void test_formats(void) {
  _Float16 a = 2048, b = 1, c = a + b + b;
  __float128 q = 1.0q / 3;
  OUT(c), OUT((float)(a + b)), OUT((_Float16)(a + b)), out(sizeof(a + b)), out(a + b > a), OUT(0.1f16), OUT((double)0.1f16);
  c += b, OUT(c), OUT(a / 3 * 3), OUT(-(a + b) + 2049);
  OUT(q), OUT(q + 0.1L), OUT((double)q), OUT(0.1f128), OUT(1e-4966f128), OUT(0.1f32 + 0.1f64), OUT(0.1f32x), OUT((long double)0.1f64x);
}

void test_rounding_of_constants(void) {
  for (int mode = 0; mode < 0x1000; mode += 0x400) {
    fesetround(mode);
    static float fixed = 0.7, third = 1.0f / 3;
    float narrowed = 0.7, whole = 16777217;
    OUT(fixed), OUT(third), OUT(narrowed), OUT(whole), OUT(0.7f), OUT(1.0 / 3), OUT(-0.1 + 1), OUT((float)1e-50);
  }
  fesetround(FE_TONEAREST);
}

#define OUT_COMPLEX(z) ({ __auto_type z_ = (z); OUT_NUMBER(__real__ z_), OUT_NUMBER(__imag__ z_); })
#define COMPLEX(real, least, most) { \
  real parts[] = {0, -0.0, 0.1, -3, least, most, most / 1e10, least * 1e10, __builtin_inf(), __builtin_nan("")}; \
  for (int i = 0; i < 10000; i += 7) { \
    real x = parts[i % 10], y = parts[i / 10 % 10]; \
    _Complex real z = __builtin_complex(x, y), w = __builtin_complex(parts[i / 100 % 10], parts[i / 1000]); \
    out(i), OUT_COMPLEX(z * w), OUT_COMPLEX(z / w); \
    if (i % 11 == 0) \
      OUT_COMPLEX(z - w), OUT_COMPLEX(x + w), OUT_COMPLEX(x - w), OUT_COMPLEX(x * w), OUT_COMPLEX(w / x), OUT_COMPLEX(x / w), \
      OUT_COMPLEX(~z), OUT_COMPLEX(-z), OUT_COMPLEX(cprojl(z)), out(z == w), out(!z), OUT_NUMBER(cabs(z)), OUT_NUMBER(cargf(z)); \
  } }

void test_complex_float(void) LP64_ONLY(COMPLEX(float, 1e-42f, 3e38f))
void test_complex_double(void) LP64_ONLY(COMPLEX(double, 1e-315, 1.7e308))
void test_complex_long_double(void) COMPLEX(long double, 1e-4940L, 1e4932L)

void test_complex_objects(void) {
  static double complex fixed = 1.5 + 2 * I, pair[] = {CMPLX(1, -0.0), 3};
  float complex z = fixed;
  z += 1, z *= z, __imag__ z -= 2, z++;
  OUT_COMPLEX(z), OUT_COMPLEX(pair[0]), OUT_COMPLEX(pair[1]), OUT(creal(z)), OUT(cimagf(conjf(z))), out((int)z), OUT_COMPLEX(z ? fixed : 1);
}

static const double weights[] = {0.5, 0, 2};
static const char *const greeting = "hello" + 1;
static double copied[] = {weights[2] * weights[0], weights[1], __builtin_log(2.0), __builtin_powf(2, 0.3f)};
static const char *same = greeting, letter = "ab"[1];

void test_constants_from_constants(void) {
  const int three = 3;
  static int six = 2 * three;
  for (int i = 0; i < 4; i++) OUT(copied[i]);
  out(*same), out(letter), out(six);
}
