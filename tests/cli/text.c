// Prints and reads back seeded numbers in many formats. The first argument is the seed.
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long state;

static unsigned long long draw(unsigned long long below) {
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return below ? state % below : state;
}

static double number(void) {
  static const double special[] = {0, -0.0, INFINITY, -INFINITY, 5e-324, 1.7976931348623157e308, 9.5, 99.995, 0.125};
  int kind = draw(4), exponent = draw(kind == 1 ? 1000 : 90);
  if (kind == 0)
    return special[draw(9)];
  return kind == 2 ? ((int)draw(2001) - 1000) / 8.0 : ldexp((long long)draw(0) >> 11, -exponent);
}

int main(int argc, char **argv) {
  static const int modes[] = {FE_TONEAREST, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  static const char *const reals[] = {"%f", "%.2f", "%+08.0f", "%#.0f", "%e", "%-14.3E|", "%g", "% .17g", "%.3G", "%a", "%.2a", "%.30e"};
  static const char *const wholes[] = {"%lld", "%+6lld", "%-6llu|", "%#llo", "%#010llx", "%.0lld", "%8.5llX"};
  state = 0x9e3779b97f4a7c15 * atoi(argv[1]);
  for (int round = 0; round < 24; round++) {
    char text[400], *end;
    double x = number();
    long long whole = draw(0);
    whole >>= draw(64);
    fesetround(modes[draw(5)]);
    const char *format = reals[draw(12)];
    printf("%d ", snprintf(text, sizeof text, format, x));
    printf(wholes[draw(7)], whole);
    errno = 0;
    double usual = strtod(text, &end);
    float single = strtof(text, 0);
    printf(" [%s] %a %a %d %d %.21Lg\n", text, usual, single, (int)(end - text), errno, strtold(text, 0));
    fesetround(FE_TONEAREST);
  }
  char line[12], word[8], letter = 0;
  int count = 0, used = 0;
  short small = 0;
  double real = 0;
  while (fgets(line, sizeof line, stdin) && *line != '-') {
    strcpy(word, "none");
    count = sscanf(line, "%hi%n , %3[a-c]%c", &small, &used, word, &letter);
    printf("%d: %hd %d %5.2s %d\n", count, small, used, word, letter);
  }
  while ((count = scanf("%lf %7s", &real, word)) == 2)
    printf("%g %s %c\n", real, word, ungetc(getchar(), stdin));
  fprintf(stderr, "not compared\n");
  printf("%d %d %d\n", count, !!feof(stdin), argc);
}
