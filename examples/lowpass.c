/* A low-pass filter that is set up once, and then stepped for ever.
 *
 *   fpverify examples/lowpass.c --function lp_step --init 'lp_init(f, 80)' --repeat forever --range x=-2000..2000 --ensure 'fabsf(result) <= 2001'    (safe)
 *   fpverify examples/lowpass.c --function lp_step --init 'lp_init(f, 80)' --repeat forever --range x=-2000..2000 --ensure 'result <= 1900'    (unsafe)
 */
struct lowpass {
  float gain, output;
};

void lp_init(struct lowpass *f, float hz) {
  f->gain = hz / (hz + 159);
  f->output = 0;
}

float lp_step(struct lowpass *f, float x) {
  return f->output += f->gain * (x - f->output);
}
