/* A second-order low-pass filter, called once for each sample. */
static float last, earlier;

float lowpass(float x) {
  float y = 0.08f * x + 1.56f * last - 0.64f * earlier;
  earlier = last;
  last = y;
  return y;
}
