// The exact text that printf makes, as glibc has it. Floats are taken apart as bits, so that no flag is raised.

// Multiplies a number of `count` limbs, the lowest first, and adds `carry`. Gives its new count.
int __fpverify_scale_digits(unsigned *limbs, int count, unsigned long long base, unsigned long long factor, unsigned long long carry) {
  for (int i = 0; i < count; i++) {
    carry += limbs[i] * factor;
    limbs[i] = carry % base, carry /= base;
  }
  for (; carry; carry /= base)
    limbs[count++] = carry % base;
  return count;
}

// Multiplies it by a power of 2 or 5.
int __fpverify_multiply_by_power(unsigned *limbs, int count, unsigned long long base, int prime, long power) {
  while (power > 0) {
    unsigned long long factor = 1;
    for (; power > 0 && factor < 1 << 28; power--)
      factor *= prime;
    count = __fpverify_scale_digits(limbs, count, base, factor, 0);
  }
  return count;
}

// Whether a magnitude rounds up, given its last digit, whether the rest is half or more, and whether it is neither 0 nor half.
int __fpverify_rounds_up(int is_negative, int is_odd, int has_half, int has_more) {
  int mode = __fpverify_get_rounding();
  return mode < 2 ? has_half && (has_more || is_odd || mode) : mode == 2 + is_negative && (has_half || has_more);
}

// Puts the significand into four words, and gives the exponent of its last bit.
int __fpverify_split$(REAL x, unsigned *words) {
  enum { STORED = PRECISION == 64 ? 64 : PRECISION - 1, TOP = STORED / 32, SHIFT = STORED % 32 };
  union { unsigned words[4]; REAL x; } bits = {{0}};
  bits.x = x;
  for (int i = 0; i < 4; i++)
    words[i] = i <= TOP ? bits.words[i] : 0;
  int field = words[TOP] >> SHIFT & 2 * MAX_EXPONENT + 1;
  words[TOP] = words[TOP] & (1u << SHIFT) - 1 | (unsigned)(field && PRECISION != 64) << SHIFT;
  return field + !field - MAX_EXPONENT - (PRECISION - 1);
}

// Writes at least `least` digits, and gives their end.
char *__fpverify_print_whole(char *to, unsigned long long n, int base, int is_upper, long least) {
  long count = 0;
  for (unsigned long long rest = n; rest || count < least; rest /= base)
    count++;
  for (long i = count; i--; n /= base)
    to[i] = n % base + (n % base < 10 ? '0' : (is_upper ? 'A' : 'a') - 10);
  return to + count;
}

char *__fpverify_print_exponent(char *to, int letter, long exponent, int least) {
  *to++ = letter, *to++ = exponent < 0 ? '-' : '+';
  return __fpverify_print_whole(to, exponent < 0 ? -exponent : exponent, 10, 0, least);
}

// Writes a finite double for `%a`, without its sign and its `0x`.
char *__fpverify_print_hexadecimal(char *to, const unsigned *words, int exponent, int is_negative, int letter, int flags, long precision) {
  unsigned long long bits = (unsigned long long)words[1] << 32 | words[0];
  long places = 13;
  exponent = bits ? exponent + 52 : 0;
  for (; precision < 0 && places && bits % 16 == 0; places--)
    bits /= 16;
  if (precision >= 0 && precision < places) {
    unsigned long long half = 1ULL << 4 * (places - precision) - 1, kept = bits / half / 2;
    bits = kept + __fpverify_rounds_up(is_negative, kept & 1, bits / half & 1, bits % half != 0), places = precision;
  }
  *to++ = '0' + (bits >> 4 * places);
  if (places || precision > 0 || flags & 8)
    *to++ = '.';
  to = __fpverify_print_whole(to, bits & (1ULL << 4 * places) - 1, 16, letter == 'A', places);
  for (; places < precision; places++)
    *to++ = '0';
  return __fpverify_print_exponent(to, letter + 'p' - 'a', exponent, 1);
}

// Writes a finite number for `%e`, `%f` or `%g`, without its sign. It works out all digits, and rounds them.
char *__fpverify_print_decimal(char *to, const unsigned *words, int exponent, int is_negative, int letter, int flags, long precision) {
  int count = 0, kind = letter | 32, power = exponent < 0 ? -exponent : exponent;
  unsigned limbs[power / 12 + 6];
  for (int i = 4; i--;)
    count = __fpverify_scale_digits(limbs, count, 1000000000, 1ULL << 32, words[i]);
  count = __fpverify_multiply_by_power(limbs, count, 1000000000, exponent < 0 ? 5 : 2, count ? power : 0);
  char all[9 * count + 2], *digits = all + 9 * count + 1;
  for (int i = 0; i < count; i++)
    for (unsigned limb = limbs[i], place = 0; i + 1 < count ? place < 9 : limb; place++, limb /= 10)
      *--digits = limb % 10;
  digits[-1] = 0;
  long length = all + 9 * count + 1 - digits, point = !length ? 1 : exponent < 0 ? length + exponent : length;
  precision = precision < 0 ? 6 : precision + (kind == 'g' && !precision);
  long kept = precision + (kind == 'f' ? point : kind == 'e');
  if (kept < length) {
    int next = kept < 0 ? 0 : digits[kept], has_more = kept < 0 || next % 5;
    for (long i = kept + 1; !has_more && i < length; i++)
      has_more = digits[i];
    int is_up = __fpverify_rounds_up(is_negative, kept > 0 && digits[kept - 1] & 1, next >= 5, has_more);
    if (kept < 0)
      kept = 0, point = -precision;
    long last = (length = kept) - 1;
    for (; is_up && digits[last] == 9; last--)
      digits[last] = 0;
    digits[last] += is_up;
    if (is_up && last < 0)
      digits--, length++, point++;
    // Here glibc drops the zeros that the standard asks for.
    if (is_up && last < 0 && kind == 'g' && flags & 8 && point == precision + 1)
      __fpverify_rare_conversion();
  }
  if (kind == 'g') {
    kind = point <= precision && point > -4 ? 'f' : 'e';
    while (!(flags & 8) && length && !digits[length - 1])
      length--;
    precision = (flags & 8 ? precision : length) - (kind == 'f' ? point : 1);
    precision = precision < 0 ? 0 : precision;
  }
  long before = kind == 'e' ? 1 : point;
  if (before <= 0)
    *to++ = '0';
  for (long i = before < 0 ? before : 0; i < before + precision; i++) {
    if (i == before)
      *to++ = '.';
    *to++ = '0' + (i >= 0 && i < length ? digits[i] : 0);
  }
  if (!precision && flags & 8)
    *to++ = '.';
  return kind == 'e' ? __fpverify_print_exponent(to, 'E' | letter & 32, point - 1, 2) : to;
}

// Appends characters to a buffer, as far as they fit: those of `text`, or copies of its first if `step` is 0.
void __fpverify_append(void *state, const char *text, int step, long count) {
  struct { char *to; unsigned long size, length; } *buffer = state;
  unsigned long at = buffer->length;
  for (long i = 0; i < count && at + i + 1 < buffer->size; i++)
    buffer->to[at + i] = text[i * step];
  buffer->length += count;
}

void __fpverify_print_conversion(void *buffer, int letter, int flags, long width, long precision, const void *value) {
  int kind = letter | 32, is_real = kind == 'a' || kind == 'e' || kind == 'f' || kind == 'g';
  int is_negative = 0, is_nan = 0, is_finite = 1, is_hexadecimal = kind == 'a', exponent = 0;
  if (kind == 'p' || kind == 'a' && flags & 32)
    __fpverify_rare_conversion();
  if (kind == 's' && !width)
    return __fpverify_append(buffer, value, 1, strnlen(value, precision));
  unsigned words[4];
  if (is_real && flags & 32) {
    long double x = *(const long double *)value;
    is_negative = !!__builtin_signbit(x), is_nan = __builtin_isnan(x), is_finite = __builtin_isfinite(x), exponent = __fpverify_splitl(x, words);
  } else if (is_real) {
    double x = *(const double *)value;
    is_negative = !!__builtin_signbit(x), is_nan = __builtin_isnan(x), is_finite = __builtin_isfinite(x), exponent = __fpverify_split(x, words);
  }
  char room[(kind != 's' && precision > 0 ? precision : 0) + (exponent > 0 ? exponent / 3 : 0) + 64], prefix[3];
  const char *first = room, *end = room + 1;
  if (kind == 's' || kind == 'c' || !is_finite || !is_real && precision >= 0)
    flags &= ~16;
  if (kind == 's') {
    first = value, end = first + strnlen(value, precision);
  } else if (kind == 'c') {
    room[0] = *(const unsigned long long *)value;
  } else if (!is_finite) {
    first = (is_nan ? "nanNAN" : "infINF") + (letter == kind ? 0 : 3), end = first + 3, is_hexadecimal = 0;
  } else if (kind == 'a') {
    end = __fpverify_print_hexadecimal(room, words, exponent, is_negative, letter, flags, precision);
  } else if (is_real) {
    end = __fpverify_print_decimal(room, words, exponent, is_negative, letter, flags, precision);
  } else {
    unsigned long long n = *(const unsigned long long *)value;
    is_negative = (kind == 'd' || kind == 'i') && n >> 63, is_hexadecimal = kind == 'x' && flags & 8 && n;
    room[0] = '0', first++;
    end = __fpverify_print_whole(room + 1, is_negative ? -n : n, kind == 'o' ? 8 : kind == 'x' ? 16 : 10, letter == 'X', precision < 0 ? 1 : precision);
    first -= kind == 'o' && flags & 8 && (first == end || *first != '0');
  }
  int count = 0;
  if (is_negative || flags & 6 && (is_real || kind == 'd' || kind == 'i'))
    prefix[count++] = is_negative ? '-' : flags & 2 ? '+' : ' ';
  if (is_hexadecimal)
    prefix[count++] = '0', prefix[count++] = 'X' | letter & 32;
  long padding = width - count - (end - first);
  if (padding > 0 && !(flags & 17))
    __fpverify_append(buffer, " ", 0, padding);
  if (count)
    __fpverify_append(buffer, prefix, 1, count);
  if (padding > 0 && (flags & 17) == 16)
    __fpverify_append(buffer, "0", 0, padding);
  __fpverify_append(buffer, first, 1, end - first);
  if (padding > 0 && flags & 1)
    __fpverify_append(buffer, " ", 0, padding);
}

// `vsnprintf` on known values.
int __fpverify_print(char *to, unsigned long size, const char *format, __builtin_va_list arguments) {
  void __fpverify_print_conversion();
  struct { char *to; unsigned long size, length; } buffer = {to, size, 0};
  __fpverify_walk(format, arguments, __fpverify_print_conversion, &buffer);
  if (size)
    to[buffer.length < size ? buffer.length : size - 1] = 0;
  return buffer.length;
}
