// Reading numbers from text, as glibc does in the C locale.

const char *__fpverify_skip_space(const char *text) {
  while (*text == ' ' || *text >= '\t' && *text <= '\r')
    text++;
  return text;
}

// Reads an integer of at most `most`. A signed one can also be the negative after it.
unsigned long long __fpverify_integer(const char *text, char **end, int base, unsigned long long most, int is_signed) {
  if (base < 0 || base == 1 || base > 36) {
    __fpverify_errno = 22;
    return 0;
  }
  const char *next = __fpverify_skip_space(text);
  int is_negative = *next == '-', overflows = 0;
  next += is_negative || *next == '+';
  if ((base == 0 || base == 16) && next[0] == '0' && (next[1] | 32) == 'x' && __fpverify_digit(next[2]) < 16)
    next += 2, base = 16;
  if (base == 0)
    base = *next == '0' ? 8 : 10;
  most += is_signed && is_negative;
  unsigned long long value = 0;
  for (;; text = ++next) {
    unsigned digit = *next - '0';
    if (base > 10)
      digit = __fpverify_digit(*next);
    if (digit >= base)
      break;
    overflows |= value > (most - digit) / base;
    value = value * base + digit;
  }
  if (end)
    *end = (char *)text;
  if (overflows)
    __fpverify_errno = ERANGE;
  return overflows ? most : is_negative ? -value : value;
}

// What a character is worth as a digit; 36 if it is none.
int __fpverify_digit(int c) { return c >= '0' && c <= '9' ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'z' ? (c | 32) - 'a' + 10 : 36; }

long strtol(const char *text, char **end, int base) { return __fpverify_integer(text, end, base, -1UL / 2, 1); }

unsigned long strtoul(const char *text, char **end, int base) { return __fpverify_integer(text, end, base, -1UL, 0); }

long long strtoll(const char *text, char **end, int base) { return __fpverify_integer(text, end, base, -1ULL / 2, 1); }

unsigned long long strtoull(const char *text, char **end, int base) {
  return __fpverify_integer(text, end, base, -1ULL, 0);
}

int atoi(const char *text) { return strtol(text, 0, 10); }

long atol(const char *text) { return strtol(text, 0, 10); }

long long atoll(const char *text) { return strtoll(text, 0, 10); }

// Whether a text starts with a word, in either case.
int __fpverify_starts_with(const char *text, const char *word) {
  while (*word && (*text | 32) == *word)
    text++, word++;
  return !*word;
}

// One step of long division on numbers of `size` limbs: subtracts if it can, and says so. Then it doubles the rest.
int __fpverify_next_bit(unsigned *rest, const unsigned *divisor, int size) {
  int top = size - 1;
  while (top && rest[top] == divisor[top])
    top--;
  int bit = rest[top] >= divisor[top];
  long long carry = 0;
  for (int i = 0; i < size; i++) {
    carry += 2 * ((long long)rest[i] - (bit ? divisor[i] : 0));
    rest[i] = carry, carry >>= 32;
  }
  return bit;
}

// Rounds the digits from `first` to `last`, of which `count` are significant, times a power of 10, or of 2 if the base is 16.
REAL __fpverify_round_digits$(const char *first, const char *last, int base, long count, long power, int is_negative) {
  // Beyond these, every number overflows, or is far below the least.
  long most = MAX_EXPONENT / 3 + 2 - count, least = -(MAX_EXPONENT + PRECISION) / 3 - 2 - count;
  long fives = base == 16 ? 0 : (power = power > most ? most : power < least ? least : power);
  int size = (4 * count + 3 * (fives < 0 ? -fives : fives)) / 32 + 2, above = 0, below;
  unsigned rest[size], divisor[size];
  memset(rest, 0, sizeof rest), memset(divisor, 0, sizeof divisor), divisor[0] = 1;
  for (; first < last; first++)
    if (*first != '.')
      above = __fpverify_scale_digits(rest, above, 1ULL << 32, base, __fpverify_digit(*first));
  above = __fpverify_multiply_by_power(rest, above, 1ULL << 32, 5, fives);
  below = __fpverify_multiply_by_power(divisor, 1, 1ULL << 32, 5, -fives);
  long shift = 32 * (above - below) - __builtin_clz(rest[above - 1]) + __builtin_clz(divisor[below - 1]);
  __fpverify_multiply_by_power(rest, above, 1ULL << 32, 2, -shift);
  __fpverify_multiply_by_power(divisor, below, 1ULL << 32, 2, shift);
  long exponent = power + shift;
  int bit = __fpverify_next_bit(rest, divisor, size), is_odd = 0;
  if (!bit)
    exponent--, bit = __fpverify_next_bit(rest, divisor, size);
  long unit = (exponent > 1 - MAX_EXPONENT ? exponent : 1 - MAX_EXPONENT) - (PRECISION - 1);
  REAL whole = 0;
  for (long place = exponent; place >= unit; place--)
    whole = whole + whole + bit, is_odd = bit, bit = __fpverify_next_bit(rest, divisor, size);
  int has_half = bit && exponent >= unit - 1, has_more = exponent < unit - 1;
  for (int i = 0; i < size; i++)
    has_more |= rest[i] != 0;
  whole += __fpverify_rounds_up(is_negative, is_odd, has_half, has_more);
  REAL result = scalbn$(is_negative ? -whole : whole, unit);
  if (exponent > MAX_EXPONENT || __builtin_isinf(result) || exponent < 1 - MAX_EXPONENT && (has_half || has_more))
    __fpverify_errno = ERANGE;
  return result;
}

// A text that an engine knows only as ranges may be any number, and end anywhere.
REAL __fpverify_any_real$(const char *text, char **end) {
  unsigned long length = strlen(text), used = (unsigned)__fpverify_choose_text();
  union { int words[4]; REAL x; } bits;
  for (int i = 0; i < 4; i++)
    bits.words[i] = __fpverify_choose_text();
  if (SHOWS_ERRNO && __fpverify_choose_text())
    __fpverify_errno = ERANGE;
  *end = (char *)text + (used < length ? used : length);
  return bits.x;
}

REAL __fpverify_real$(const char *text, char **end) {
  char *unused;
  end = end ? end : &unused;
  for (unsigned long i = 0, has_started = 0;; i++) {
    if (!__fpverify_is_known(text[i]))
      return __fpverify_any_real$(text, end);
    if (!text[i] || has_started && (text[i] <= ' ' || text[i] == ','))
      break;
    has_started |= text[i] > ' ';
  }
  const char *next = __fpverify_skip_space(text);
  int is_negative = *next == '-';
  next += is_negative || *next == '+';
  if (*next > '9' && (__fpverify_starts_with(next, "inf") || __fpverify_starts_with(next, "nan"))) {
    int is_nan = (*next | 32) == 'n';
    if (is_nan && next[3] == '(')
      __fpverify_rare_conversion();
    *end = (char *)next + (__fpverify_starts_with(next, "infinity") ? 8 : 3);
    return __builtin_copysign$(is_nan ? __builtin_nan$("") : __builtin_inf$(), is_negative ? -1 : 1);
  }
  int base = next[0] == '0' && (next[1] | 32) == 'x' && __fpverify_digit(next[next[2] == '.' ? 3 : 2]) < 16 ? 16 : 10;
  const char *first = next += base == 16 ? 2 : 0;
  long count = 0, power = 0, has_point = 0;
  unsigned long long small = 0;
  for (;; next++) {
    unsigned digit = base == 16 ? __fpverify_digit(*next) : *next - '0';
    if (digit < base)
      count += count || digit, power -= has_point, small = 10 * small + digit;
    else if (*next != '.' || has_point++)
      break;
  }
  const char *last = next;
  *end = (char *)text;
  if (last - first <= (*first == '.'))
    return 0;
  power *= base == 16 ? 4 : 1;
  if ((*next | 32) == (base == 16 ? 'p' : 'e') && __fpverify_digit(next[next[1] == '-' || next[1] == '+' ? 2 : 1]) < 10) {
    long exponent = 0, sign = next[1] == '-' ? -1 : 1;
    for (next += next[1] == '-' || next[1] == '+' ? 2 : 1; *next >= '0' && *next <= '9'; next++)
      exponent = exponent > 99999999 ? exponent : 10 * exponent + *next - '0';
    power += sign * exponent;
  }
  *end = (char *)next;
  if (!count)
    return is_negative ? -0.0 : 0.0;
  // Two exact operands give the right result in one operation (Clinger, "How to Read Floating Point Numbers Accurately", 1990).
  if (base == 10 && count <= PRECISION * 3 / 10 && count < 20 && power <= 0 && -power <= PRECISION * 3 / 7) {
    REAL scale = 1;
    for (; power; power++)
      scale *= 10;
    return (is_negative ? -(REAL)small : (REAL)small) / scale;
  }
  return __fpverify_round_digits$(first, last, base, count, power, is_negative);
}

float strtof(const char *text, char **end) { return __fpverify_realf(text, end); }

double strtod(const char *text, char **end) { return __fpverify_real(text, end); }

long double strtold(const char *text, char **end) { return __fpverify_reall(text, end); }

double atof(const char *text) { return __fpverify_real(text, 0); }

void __fpverify_store_whole(void *to, int size, long long n) {
  if (size == 1)
    *(char *)to = n;
  else if (size == 2)
    *(short *)to = n;
  else if (size == 4)
    *(int *)to = n;
  else
    *(long long *)to = n;
}

// Converts a number for `scanf` and stores it, if `to` is not null. Gives how many characters it
// takes, or the complement of that if they are no number.
long __fpverify_scan_number(const char *text, int letter, int size, int longs, void *to) {
  int kind = letter | 32, sign = *text == '-' || *text == '+';
  char *end;
  if (kind == 'd' || kind == 'i' || kind == 'o' || kind == 'u' || kind == 'x') {
    int is_signed = kind == 'd' || kind == 'i', base = kind == 'i' ? 0 : kind == 'o' ? 8 : kind == 'x' ? 16 : 10;
    unsigned long long n = __fpverify_integer(text, &end, base, (size > 4 ? -1ULL : -1UL) >> is_signed, is_signed);
    if (end == text)
      return ~(long)sign;
    if (to)
      __fpverify_store_whole(to, size, n);
    return end - text + (base % 16 == 0 && end == text + sign + 1 && end[-1] == '0' && (*end | 32) == 'x');
  }
  if (kind != 'a' && kind != 'e' && kind != 'f' && kind != 'g')
    __fpverify_rare_conversion();
  union { float single; double usual; long double extended; } x;
  if (longs == 0)
    x.single = __fpverify_realf(text, &end);
  else if (longs == 1)
    x.usual = __fpverify_real(text, &end);
  else
    x.extended = __fpverify_reall(text, &end);
  if (end == text)
    return ~(long)(sign + (text[sign] == '.'));
  if (to && longs == 0)
    *(float *)to = x.single;
  else if (to && longs == 1)
    *(double *)to = x.usual;
  else if (to)
    *(long double *)to = x.extended;
  // Libraries differ on a number that breaks off, such as `1e+`, `0x` or `infi`.
  int next = *end | 32;
  if (next == 'e' || next == 'p' && (text[sign + 1] | 32) == 'x' || next == 'x' && end == text + sign + 1 && end[-1] == '0' || next == 'i' && (end[-1] | 32) == 'f')
    __fpverify_rare_conversion();
  return end - text;
}

// Whether a character is in the set of a `%[`, which starts at `first` and ends before `end`.
int __fpverify_is_in_set(unsigned char c, const unsigned char *first, const unsigned char *end) {
  int is_negated = *first == '^', is_in = 0;
  for (const unsigned char *next = first += is_negated; next < end; next++)
    is_in |= *next == '-' && next > first && next + 1 < end && next[-1] <= next[1] ? next[-1] <= c && c <= next[1] : *next == c;
  return is_in != is_negated;
}

// `vsscanf`, which also moves `text` on past what it has read. It sets `saw_end` if it looks at the end.
int __fpverify_scan(const char **text, int *saw_end, const char *format, __builtin_va_list arguments) {
  const char *next = *text;
  int count = 0, has_ended = 0, has_peeked = 0;
  for (; *format; format++) {
    if (*format == ' ' || *format >= '\t' && *format <= '\r') {
      next = __fpverify_skip_space(next), has_peeked = 1;
      continue;
    }
    if (*format != '%' || format[1] == '%') {
      if (*format == '%')
        format++, next = __fpverify_skip_space(next);
      if (has_ended = !*next, *next != *format)
        break;
      next++, has_peeked = 0;
      continue;
    }
    int is_kept = *++format != '*', longs;
    const char *rest = format + !is_kept;
    long width = __fpverify_digits(&rest, 0), length = 0;
    int size = __fpverify_modifier(&rest, &longs), letter = *(format = rest);
    char *to = is_kept ? __builtin_va_arg(arguments, char *) : 0;
    if (letter == 'n') {
      if (to)
        __fpverify_store_whole(to, size, next - *text);
      continue;
    }
    if (letter != 'c' && letter != '[' && *next <= ' ')
      next = __fpverify_skip_space(next);
    if (has_ended = !*next)
      break;
    if (letter == 'c' || letter == 's' || letter == '[') {
      const char *set = format + 1;
      if (letter == '[' && !(format = strchr(set + 1 + (*set == '^'), ']')) || longs)
        __fpverify_rare_conversion();
      for (width = width ? width : letter == 'c' ? 1 : -1; next[length] && length != width; length++) {
        if (letter == 's' ? __fpverify_skip_space(next + length) != next + length : letter == '[' && !__fpverify_is_in_set(next[length], (const void *)set, (const void *)format))
          break;
        if (to)
          to[length] = next[length];
      }
      if (to && length && letter != 'c')
        to[length] = 0;
    } else if (width) {
      char field[width + 1];
      strncpy(field, next, width), field[width] = 0;
      length = __fpverify_scan_number(field, letter, size, longs, to);
    } else {
      length = __fpverify_scan_number(next, letter, size, longs, to);
    }
    next += length < 0 ? ~length : length, has_peeked = !width || length != width;
    if (length <= 0)
      break;
    count += is_kept;
  }
  *text = next;
  if (saw_end)
    *saw_end |= has_ended || has_peeked && !*next;
  return has_ended && !count ? -1 : count;
}

int vsscanf(const char *text, const char *format, __builtin_va_list arguments) {
  return __fpverify_scan(&text, 0, format, arguments);
}

int sscanf(const char *text, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return __fpverify_scan(&text, 0, format, arguments);
}
