typedef __typeof__(sizeof 0) size_t;
void __assert_fail(const char *, const char *, unsigned, const char *) __attribute__((__noreturn__));
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *), exit(int);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t); size_t strlen(const char *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int printf(const char *restrict, ...), abs(int), isdigit(int), *__errno_location(void), rand(void);
double sqrt(double), fma(double, double, double), pow(double, double), frexp(double, int *), fmod(double, double);
float sinf(float), ldexpf(float, int), floorf(float), fminf(float, float), modff(float, float *);
long lround(double); long double expl(long double); double cabs(_Complex double), unknown(double);
int fesetround(int), fegetround(void), fetestexcept(int), feclearexcept(int);
extern double outside; extern int weak(void) __asm__("renamed") __attribute__((weak));
static int order(const void *a, const void *b) { return *(float *)a > *(float *)b; }
double entry(float x, int n) {
  float *a = calloc(3, sizeof *a), whole; int exponent; double (*root)(double) = sqrt;
  feclearexcept(0x3d); fesetround(0x800); *__errno_location() = 0;
  a[1] = sinf(x) + ldexpf(floorf(x), n) * fminf(x, modff(x, &whole));
  a = realloc(a, 16); memset(a + 3, 0, 4); memcpy(a, &exponent, sizeof x); qsort(a, 2, 4, order);
  double y = fma(root(x), pow(x, 2), frexp(x, &exponent)) + fmod(outside, 3) + expl(x) + cabs(x);
  printf("%d %s %f\n", abs(n) + isdigit(n & 63), "text", y); free(a); free(malloc(strlen("ab")));
  if (n == 5) exit(weak() + unknown(y) + rand());
  if (fetestexcept(8) && lround(y) != fegetround()) __assert_fail("a", "b", 1, __PRETTY_FUNCTION__);
  return y;
}
int main(void) { return entry(0.5f, 2); }
