/* Computes operations natively. Reads records of four 128-bit words, a selector and three operands,
   and writes records of two, the result and the exceptions. */
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef unsigned __int128 word;

#define RETURN(type, value) { type r = value; memcpy(&out, &r, sizeof r); break; }

/* The cases follow the order of `operations` in hardware.rs. */
#define FORMAT(name, type, suffix)                          \
  static word name(int operation, word *in) {               \
    type x, y, z;                                           \
    word out = 0;                                           \
    memcpy(&x, in, sizeof x);                               \
    memcpy(&y, in + 1, sizeof y);                           \
    memcpy(&z, in + 2, sizeof z);                           \
    switch (operation) {                                    \
    case 0: RETURN(type, x + y)                             \
    case 1: RETURN(type, x - y)                             \
    case 2: RETURN(type, x * y)                             \
    case 3: RETURN(type, x / y)                             \
    case 4: RETURN(_Float16, x)                             \
    case 5: RETURN(float, x)                                \
    case 6: RETURN(double, x)                               \
    case 7: RETURN(long double, x)                          \
    case 8: RETURN(_Float128, x)                            \
    case 9: RETURN(type, (long)in[0])                       \
    case 10: RETURN(long, x)                                \
    case 11: RETURN(int, x == y)                            \
    case 12: RETURN(int, x < y)                             \
    case 13: RETURN(int, x <= y)                            \
    case 14: RETURN(type, fma##suffix(x, y, z))             \
    case 15: RETURN(type, sqrt##suffix(x))                  \
    case 16: RETURN(type, remainder##suffix(x, y))          \
    case 17: RETURN(type, fmod##suffix(x, y))               \
    case 18: RETURN(type, rint##suffix(x))                  \
    case 19: RETURN(type, fmin##suffix(x, y))               \
    case 20: RETURN(type, fmax##suffix(x, y))               \
    case 21: RETURN(type, nextafter##suffix(x, y))          \
    case 22: RETURN(type, scalbn##suffix(x, (short)in[1]))  \
    }                                                       \
    return out;                                             \
  }

FORMAT(binary16, _Float16, f)
FORMAT(binary32, float, f)
FORMAT(binary64, double, )
FORMAT(x87, long double, l)
FORMAT(binary128, _Float128, f128)

int main(void) {
  word (*formats[])(int, word *) = {binary16, binary32, binary64, x87, binary128};
  int modes[] = {FE_TONEAREST, -1, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  word in[4], out[2];
  while (fread(in, sizeof in, 1, stdin) == 1) {
    unsigned char *selector = (unsigned char *)in;
    fesetround(modes[selector[2]]);
    feclearexcept(FE_ALL_EXCEPT);
    out[0] = formats[selector[0]](selector[1], in + 1);
    out[1] = fetestexcept(FE_ALL_EXCEPT);
    fwrite(out, sizeof out, 1, stdout);
  }
}
