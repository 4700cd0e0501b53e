/* Standard C. */
#include "common.h"
#include <stdarg.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <float.h>
#include <limits.h>

#define KIND(x) _Generic((x), char: 1, signed char: 2, unsigned char: 3, short: 4, int: 5, unsigned: 6, \
  long: 7, unsigned long: 8, long long: 9, unsigned long long: 10, float: 11, double: 12, \
  long double: 13, char *: 14, const char *: 15, void *: 16, _Bool: 17, default: 0)

void test_literals(void) {
  out(KIND(2147483647)), out(KIND(2147483648)), out(KIND(0x80000000)), out(KIND(0x100000000));
  out(KIND(1u + 1L)), out(KIND(1ul + 1LL)), out(KIND('a')), out(KIND("a")), out(KIND(L'a')), out(KIND(sizeof 1));
  out(017), out('\377'), out('\x41'), out('ab'), out(L'é'), out(u'\u20ac'), out(U'\U0001F600'), out('\n' + '\v' + '\?');
  out(sizeof "a" "bc"), out(sizeof L"a" "é"), out(sizeof u"\U0001F600"), out(sizeof u8"é"), out("\1011\0x"[1]);
  OUT(0.1f), OUT(0.1), OUT(0.1L), OUT(.5e1), OUT(5.), OUT(0x1.8p-1074), OUT(0x.8p-1074), OUT(0x1.000001p0f);
  OUT(0x1.0000010000000000000000000001p0f), OUT(1.00000005960464477539062500000000001f), OUT(1e-46f), OUT(1e39f);
  OUT(LDBL_MAX), OUT(LDBL_MIN), OUT(LDBL_TRUE_MIN), OUT(LDBL_EPSILON), OUT(1e4933L), OUT(1e-4952L), OUT(0x1.fffffffffffffffffp16383L);
  OUT(0x0.ffffffffffffffffp-16382L), OUT(1e99999999999L), OUT(0e99999L), OUT(DBL_MAX), OUT(DBL_TRUE_MIN), OUT(FLT_MAX), OUT(09.5);
}

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { float f; int i; }; unsigned flag : 1, : 3, kind : 4; };
struct tail { int count; short items[]; };
static const double unit = 0.25;
static double derived = unit * 3 + 1 / 3.0, nans[] = {0.0 / 0.0, -(0.0 / 0.0), 1e999 - 1e999, -1e999 * 0};
static int numbers[] = {1, [4] = 5, 6, [1] = 2}, *middle = numbers + 2, *last = &numbers[COUNT(numbers) - 1];
static struct shape shapes[] = {"abc", 1, 2, 3, 4, 1.5f, 1, 9, {{'x'}, .corners[1].y = 7, 2.5f, .i = 3}};
static struct tail tail = {2, {7, 8}};
static const char *words[] = {"one", "three" + 2, 0}, exact[3] = "abc", braced[] = {"hi"};
static size_t distance = (char *)&shapes[1].corners - (char *)shapes, offset = offsetof(struct shape, corners[1].y);
static struct point *origin = &(struct point){3, 4};
static long is_there = &tail != 0 && !0;
int tentative, tentative, open_array[];

static void out_shape(struct shape s) {
  for (int i = 0; i < 4; i++) out(s.name[i]);
  out(s.corners[0].x), out(s.corners[0].y), out(s.corners[1].x), out(s.corners[1].y), out(s.i), out(s.flag), out(s.kind);
}

void test_initializers(void) {
  OUT(derived), out(COUNT(numbers)), out(*middle), out(middle[-1]), out(*last), out(COUNT(shapes));
  for (int i = 0; i < 4; i++) OUT(nans[i]);
  out_shape(shapes[0]), out_shape(shapes[1]), out(tail.items[1]), out(sizeof tail), out(words[1][0]), out(!words[2]);
  out(exact[2]), out(sizeof braced), out(distance), out(offset), out(origin->y), out(is_there), out(tentative + open_array[0]);
  struct point p = {.y = 2}, q = p;
  struct shape s = {.corners = {p, 5}, .kind = 19, .name = "z"}, t = {.corners[0].x = 1, .corners = {{.y = 2}}};
  out_shape(s), out_shape(t), out(q.y);
  int grid[][3] = {1, 2, 3, {4}, 5}, scalar = {3};
  out(sizeof grid), out(grid[1][1]), out(grid[2][0]), out(scalar);
  union { char c; long long wide; } u = {.wide = -1, .c = 1};
  out(u.c);
  char names[][3] = {"ab", "c", {'d'}};
  out(sizeof names), out(names[1][0]), out(names[2][1]);
  for (int i = 0; i < 2; i++) { int *fresh = (int[]){i, 0}; out(fresh[0] + fresh[1]++); }
}

#define LAYOUT(type) out(sizeof(type)), out(alignof(type))
void test_layout(void) {
  struct a { char c; long long l; double d; long double e; };
  struct b { char c; int : 0; char d; };
  struct c { char c; int x : 30, y : 5; long long z : 40; };
  struct d { char c; alignas(32) short s; };
  union e { char c[5]; int : 20; short s : 3; };
  enum small { LOW, HIGH = 5, NEXT };
  LAYOUT(struct a), LAYOUT(struct b), LAYOUT(struct c), LAYOUT(struct d), LAYOUT(union e), LAYOUT(enum small);
  LAYOUT(max_align_t), LAYOUT(va_list), LAYOUT(wchar_t), LAYOUT(double _Complex), LAYOUT(int (*[3])[4]);
  out(NEXT), out(KIND(NEXT)), out(KIND((enum small)0)), out((enum small)-1 > 0);
  struct c c = {0, -1, 15, 1};
  out(c.y += 1), out(c.x = 1 << 29), out(c.y++), out(--c.z);
  _Static_assert(sizeof(int) == 4, "int");
}

static int order;
static int next(void) { return ++order; }
static void three(int a, int b, int c) { out(a), out(b), out(c); }

void test_order(void) {
  int a[20] = {0};
  three(next(), next(), next()), three(order, next(), order);
  out(next() - next()), out(order + next()), out(order - next()), out(order < next());
  a[next()] = next(), a[next()] += next(), a[next()] = next() + 1, order += next();
  for (int i = 0; i < 20; i++) out(a[i]);
  out(0 && next()), out(1 || next()), out(sizeof next()), out(order ? next() : next()), out(order);
}

static double sum(const char *kinds, ...) {
  va_list list, copy;
  double total = 0;
  va_start(list, kinds);
  va_copy(copy, list);
  for (; *kinds; kinds++)
    switch (*kinds) {
    case 'i': total += va_arg(list, int); break;
    case 'l': total += va_arg(list, long long); break;
    case 'd': total += va_arg(list, double); break;
    case 'L': total += va_arg(list, long double); break;
    case 'p': total += *va_arg(list, int *); break;
    default: total += va_arg(list, struct point).y;
    }
  total *= va_arg(copy, int);
  va_end(list), va_end(copy);
  return total;
}
old_style(a, b, c) float b; char c; { return a + b * c; }
static struct point swapped(struct point p) { int x = p.x; p.x = p.y, p.y = x; return p; }
static int factorial(int n) { static int calls; out(++calls); return n ? n * factorial(n - 1) : 1; }
static int (*choose(int which))(int) { return which ? factorial : 0; }

void test_calls(void) {
  struct point p = {1, 2};
  OUT(sum("iLdlpsLL", (char)2, 0.5L, 1.5f, 1LL << 40, &p.y, p, 1.0L, 2.0L));
  out(old_style(1, 2.5f, 258)), out(swapped(swapped(p)).x), p = swapped(p), out(p.x), out((p.x ? p : swapped(p)).y);
  out((**choose(1))(4)), out(choose(0) == NULL), out(declared_later(3)), out(sizeof __func__);
}
int declared_later(int n) { return n + 1; }

static int trace(int n, int m[n][n]) { int total = sizeof *m; while (n--) total += m[n][n]; return total; }

void test_variable_arrays(void) {
  for (int n = 1; n < 4; n++) {
    int size = n, m[size][size], (*row)[size++] = m;
    typedef char buffer[size][2];
    for (int i = 0; i < n * n; i++) m[i / n][i % n] = i;
    size = 99;
    out(sizeof m), out(sizeof(buffer)), out(sizeof(int[n + 1])), out(trace(n, m)), out(&m[n] - row), out((row + n - 1)[0][0]);
  }
}

typedef int name;
void test_control(void) {
  int count = 7, rounds = 2, total = 0;
  switch (count % 4) {
  case 0: do { total += 1;
  case 3: total += 10;
  case 2: total += 100;
  case 1: total += 1000; } while (--rounds);
  }
  out(total);
  for (unsigned char c = 250; c != 3; c++)
    switch (c) { case 255: continue; case -1: out(0); default: out(c); case 0: case 1: case 251: break; }
  int unused;
  (void)unused;
  goto inside;
  while (total < 3000) { total += 500; inside: out(total); }
  { name name = 2; out(name * name); }
  { enum { name = 3 }; out((name) * 2); struct point { char c; }; out(sizeof(struct point)); }
  bool truth = 0.25, pointer = &total;
  out(truth + pointer), out(truth--), out(truth--), out(truth), out(KIND(1 ? (void *)0 : "")), out(KIND(1 ? "" : (const char *)0));
  int digraphs<:2:> = <% 1, 2 %>;
  out(1[digraphs]), out((uintptr_t)(char *)16), out(*(int *)(uintptr_t)&total), out(-7 / 2), out(-7 % 2), out(-1 < 1u), out(INT_MIN >> 31);
}
