/* Adding one does not always make a float greater. */
float __VERIFIER_nondet_float(void);
void reach_error(void);

int main(void) {
  float x = __VERIFIER_nondet_float();
  if (x > 0 && x < 1e8f && x + 1 == x)
    reach_error();
  return 0;
}
