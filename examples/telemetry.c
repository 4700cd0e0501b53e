/* A horizontal velocity is packed into 16 bits for telemetry. It does not always fit.
 *
 *   fpverify examples/telemetry.c --function pack --range velocity=-400..400    (unsafe)
 *   fpverify examples/telemetry.c --function pack --range velocity=-327..327    (safe)
 */
#include <stdint.h>

int16_t pack(double velocity) {
  double centimetres = velocity * 100.0;
  return (int16_t)centimetres;
}
