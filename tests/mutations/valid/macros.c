#include "macros.h"
#include <stddef.h>
#define NOTHING
#define LIMIT 1e3f /* a comment
  on two lines */
#define JOIN(a, b) a ## b
#define TEXT(x) #x
#define CHECK(condition, ...) do { if (!(condition)) \
  reach_error(__VA_ARGS__); } while (0)
#if defined(LIMIT) && __STDC_VERSION__ > 1 || 1 / 1
void reach_error(); // a comment \
that goes on
#elif 0
#error no
#endif
#line 100 "other.c"
_Pragma("pack(2)") struct s { char c; float JOIN(val, ue); };
float entry(float x, struct s *p) {
  NOTHING x = SAME(SAME(x) *
    twice(p->value)) NOTHING NOTHING + LIMIT;
  CHECK(x != sizeof TEXT(a "b") + offsetof(struct s, value) + __LINE__);
  ret\
urn x;
}
#undef LIMIT
int main(void) <% struct s one = {0}; return entry(1, &one); %>
