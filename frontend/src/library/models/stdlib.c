// stdlib.h, errno.h and time.h, and gcc's functions on the bits of integers.

int __fpverify_errno = 0;

int *__errno_location(void) { return &__fpverify_errno; }

void *malloc(unsigned long size) { return __fpverify_allocate(size); }

void free(void *object) { __fpverify_free(object); }

void *calloc(unsigned long count, unsigned long size) {
  unsigned long bytes;
  if (__builtin_mul_overflow(count, size, &bytes))
    return 0;
  return memset(__fpverify_allocate(bytes), 0, bytes);
}

void *realloc(void *object, unsigned long size) {
  if (!object)
    return __fpverify_allocate(size);
  void *moved = 0;
  if (size) {
    unsigned long former = __fpverify_object_size(object);
    moved = memcpy(__fpverify_allocate(size), object, former < size ? former : size);
  }
  __fpverify_free(object);
  return moved;
}

// An allocation is aligned to 16 bytes, which matters only to a program that looks at addresses.
void *aligned_alloc(unsigned long alignment, unsigned long size) {
  if (SHOWS_ADDRESSES && alignment > 16)
    __fpverify_overaligned();
  return __fpverify_allocate(size);
}

int posix_memalign(void **object, unsigned long alignment, unsigned long size) {
  if (alignment < sizeof(void *) || alignment & (alignment - 1))
    return 22;
  *object = aligned_alloc(alignment, size);
  return 0;
}

int abs(int n) { return n < 0 ? -n : n; }

long labs(long n) { return n < 0 ? -n : n; }

long long llabs(long long n) { return n < 0 ? -n : n; }

long long imaxabs(long long n) { return llabs(n); }

struct pair { int quot, rem; } div(int a, int b) { return (struct pair){a / b, a % b}; }

struct pair { long quot, rem; } ldiv(long a, long b) { return (struct pair){a / b, a % b}; }

struct pair { long long quot, rem; } lldiv(long long a, long long b) {
  return (struct pair){a / b, a % b};
}

// Each result is an input, and takes its name from the variable.
int rand(void) {
  int rand = __VERIFIER_nondet_int();
  __VERIFIER_assume(rand >= 0);
  return rand;
}

void srand(unsigned seed) {}

long random(void) { return rand(); }

void srandom(unsigned seed) {}

double drand48(void) {
  unsigned long long drand48_state = __VERIFIER_nondet_ulonglong();
  __VERIFIER_assume(drand48_state < 1ULL << 48);
  return drand48_state * 0x1p-48;
}

void srand48(long seed) {}

long time(long *copy) {
  long time = __VERIFIER_nondet_long();
  __VERIFIER_assume(time >= 0);
  return copy ? *copy = time : time;
}

long clock(void) {
  static long last;
  long clock = __VERIFIER_nondet_long();
  __VERIFIER_assume(clock >= last);
  return last = clock;
}

// Equal elements end in any order. A comparison that is no consistent order shows in the result.
void qsort(char *base, unsigned long count, unsigned long size, int (*compare)(void *, void *)) {
  char held[size];
  __fpverify_require_bytes(base, count * size);
  for (unsigned long sorted = 1; sorted < count; sorted++)
    for (unsigned long i = sorted; i > 0; i--) {
      char *later = base + i * size, *earlier = later - size;
      int order = compare(earlier, later);
      if (order < 0 || order == 0 && (__fpverify_same_bytes(earlier, later, size) || !__fpverify_choose()))
        break;
      memcpy(held, later, size);
      memcpy(later, earlier, size);
      memcpy(earlier, held, size);
    }
  for (unsigned long first = 0; first < count; first++) {
    _Bool rises = 0;
    for (unsigned long i = first + 1; i < count; i++) {
      char *low = base + first * size, *high = base + i * size;
      int up = compare(low, high), down = compare(high, low);
      rises |= compare(high - size, high) < 0;
      __fpverify_require_order(up <= 0 & down >= 0 & (up < 0) == rises & (down > 0) == rises);
    }
  }
}

// The bytes of numbers can be compared. Those of a structure may be padding, which has no value.
_Bool __fpverify_same_bytes(const char *a, const char *b, unsigned long size) {
  return SORTS_NUMBERS && !memcmp(a, b, size);
}

// Each input takes its name from the variable.
void __VERIFIER_nondet_memory(unsigned char *bytes, unsigned long size) {
  for (unsigned long i = 0; i < size; i++) {
    unsigned char byte = __VERIFIER_nondet_uchar();
    bytes[i] = byte;
  }
}

void *bsearch(void *key, char *base, unsigned long count, unsigned long size, int (*compare)(void *, void *)) {
  __fpverify_require_pointer(key), __fpverify_require_pointer(base);
  for (unsigned long low = 0, high = count; low < high;) {
    unsigned long middle = (low + high) / 2;
    int order = compare(key, base + middle * size);
    if (order == 0)
      return base + middle * size;
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return 0;
}

unsigned short __builtin_bswap16(unsigned short n) { return n >> 8 | n << 8; }

unsigned __builtin_bswap32(unsigned n) { return n >> 24 | n >> 8 & 0xff00 | (n & 0xff00) << 8 | n << 24; }

unsigned long long __builtin_bswap64(unsigned long long n) {
  return (unsigned long long)__builtin_bswap32(n) << 32 | __builtin_bswap32(n >> 32);
}

int __builtin_popcountll(unsigned long long n) {
  n -= n >> 1 & 0x5555555555555555;
  n = (n & 0x3333333333333333) + (n >> 2 & 0x3333333333333333);
  n = n + (n >> 4) & 0x0f0f0f0f0f0f0f0f;
  n += n >> 8, n += n >> 16, n += n >> 32;
  return n & 127;
}

int __builtin_popcountl(unsigned long n) { return __builtin_popcountll(n); }

int __builtin_popcount(unsigned n) { return __builtin_popcountll(n); }

int __builtin_parityll(unsigned long long n) { return __builtin_popcountll(n) & 1; }

int __builtin_parityl(unsigned long n) { return __builtin_parityll(n); }

int __builtin_parity(unsigned n) { return __builtin_parityll(n); }

// gcc leaves the zeros of zero undefined.
int __builtin_ctzll(unsigned long long n) {
  __fpverify_require_bits(n);
  return n ? __builtin_popcountll(~n & n - 1) : __fpverify_choose();
}

int __builtin_ctzl(unsigned long n) { return __builtin_ctzll(n); }

int __builtin_ctz(unsigned n) { return __builtin_ctzll(n); }

int __builtin_clzll(unsigned long long n) {
  __fpverify_require_bits(n);
  n |= n >> 1, n |= n >> 2, n |= n >> 4, n |= n >> 8, n |= n >> 16, n |= n >> 32;
  return n ? __builtin_popcountll(~n) : __fpverify_choose();
}

int __builtin_clzl(unsigned long n) { return __builtin_clzll((unsigned long long)n << 64 - 8 * sizeof n); }

int __builtin_clz(unsigned n) { return __builtin_clzll((unsigned long long)n << 32); }

int ffsll(long long n) { return n ? __builtin_ctzll(n) + 1 : 0; }

int ffsl(long n) { return ffsll(n); }

int ffs(int n) { return ffsll(n); }
