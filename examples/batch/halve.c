/* Halving a positive float never makes it greater. */
float __VERIFIER_nondet_float(void);
void reach_error(void);

int main(void) {
  float x = __VERIFIER_nondet_float();
  if (x > 0 && x / 2 > x)
    reach_error();
  return 0;
}
