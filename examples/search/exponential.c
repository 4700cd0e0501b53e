/* An exponential function for small arguments, from its Taylor series. */
float small_exp(float x) {
  return 1 + x * (1 + x * (1.0f / 2 + x * (1.0f / 6 + x * (1.0f / 24))));
}
