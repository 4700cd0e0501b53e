/* Sets the rounding mode and reads the flags itself. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

int main(int argc, char **argv) {
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  double one = argc;
  for (int i = 0; i < 4; i++) {
    fesetround(modes[i]);
    feclearexcept(FE_ALL_EXCEPT);
    double third = one / 3;
    int raised = fetestexcept(FE_ALL_EXCEPT);
    long double tenth = one / 10.0L;
    printf("%a %a %La %g %d\n", third, (float)-third, tenth, rint(third), raised);
  }
}
