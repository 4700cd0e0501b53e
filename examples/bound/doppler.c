/* The shift of a tone of v Hz, heard at a speed of u m/s in air of t degrees Celsius. */
double shift(double u, double v, double t) {
  double sound = 331.4 + 0.6 * t;
  return -sound * v / ((sound + u) * (sound + u));
}
