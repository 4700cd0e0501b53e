/* A filter over a block of samples, whose output is stored in 16 bits.
 *
 *   fpverify examples/filter.c --function step --range gain=0..0.5 --range 'state->history=-100..100' --range n=1..4 --length samples=n --range samples=-1000..1000    (safe)
 *   fpverify examples/filter.c --function step --range gain=0..9 --range 'state->history=-100..100' --range n=1..4 --length samples=n --range samples=-1000..1000    (unsafe)
 */
struct state {
  float history;
};

short step(struct state *state, float gain, const float *samples, int n) {
  for (int i = 0; i < n; i++)
    state->history = gain * state->history + samples[i];
  return (short)state->history;
}
