/* Safe: any text of fewer than N characters is copied and searched. */
#include <string.h>
char __VERIFIER_nondet_char(void);

int main(void) {
  static char line[N], copy[N];
  for (int i = 0; i < N - 1; i++)
    line[i] = __VERIFIER_nondet_char();
  strcpy(copy, line);
  char *comma = strchr(copy, ',');
  assert(!comma || *comma == ',');
}
