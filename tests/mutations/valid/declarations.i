void __VERIFIER_assert(int);
typedef unsigned long size; typedef struct node node; typedef float row[3], (*unary)(float);
struct node { node *next; int key : 7, : 0; unsigned flag : 1; union { float f; char bytes[4]; }; row r; };
#pragma pack(push, 2)
struct tight { char c; double d; long long wide : 40; };
#pragma pack(pop)
struct __attribute__((packed)) loose { char c; _Alignas(8) int i; short tail[]; };
enum colour { RED = -1, GREEN = 1 << 4, BLUE = sizeof(struct tight) + GREEN % 3 };
union pun { double d; unsigned long long bits; struct { short low, high; } parts[2]; };
_Static_assert(__builtin_offsetof(node, r[1]) > 4 && _Alignof(row) == 4, "layout");
static const row table[] = {[1] = {1.5f, [2] = 0x1p-3}, {2 / 3.0}, [3 ... 4] = {-1}};
char name[8] = "a\tb" "\x41\101", *word = &"text"[1]; int wide[] = {L'x', u'\u20ac', 'ab'};
node ring[2] = {{&ring[1], 3, .f = 1e-3f}, [1].next = ring, [1].r = {1, 2}};
extern int later[]; int later[4], *cursor = later + 2, *literal = (int[]){1, 2};
volatile short sensor; _Thread_local long double total = 1e300L * 2; _Complex float turn = 1 + 2.0fi;
typedef int byte __attribute__((mode(QI))), lanes __attribute__((vector_size(16)));
static inline float half(float x) { return x / 2; }
float other(float) __attribute__((alias("half"))), (*chosen[2])(float) = {half, &other};
int old(a, b) char a; float b; { return a + b; }
struct tight make(int n, const double values[static 2]) { struct tight t = {n, values[1], -n}; return t; }
double entry(node *n, union pun p, enum colour c, row r, byte b) {
  static int calls = 1; unary f = chosen[c == RED]; __typeof__(*n) copy = *n;
  __auto_type made = make(calls++, (double[2]){p.d, b});
  copy.key += made.wide; copy.flag ^= 1; p.parts[1].high = sensor;
  __VERIFIER_assert(f(r[2]) != table[1][0] + copy.bytes[3]);
  return total += made.d * name[2] + *cursor + old(*word, __real__ turn) + wide[1] + literal[1];
}
int main(int argc, char **argv) { union pun p = {.bits = 1}; return entry(ring, p, BLUE, ring->next->r, argc); }
