/* The temperature for a sensor's voltage, by linear interpolation in a table. */
float celsius(float volts) {
  static const float table[5] = {-40.0f, 2.5f, 31.0f, 68.0f, 125.0f};
  float position = volts * (4.0f / 3.3f);
  int i = (int)position;
  if (i > 3) i = 3;
  return table[i] + (position - i) * (table[i + 1] - table[i]);
}
