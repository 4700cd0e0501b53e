// Following a format of printf, and the functions that print into memory.
// The flags are bits: 1 for `-`, 2 for `+`, 4 for a space, 8 for `#` and 16 for `0`.

// Reads digits, if there are any, and else gives `absent`.
long __fpverify_digits(const char **format, long absent) {
  long number = **format >= '0' && **format <= '9' ? 0 : absent;
  for (; **format >= '0' && **format <= '9'; ++*format)
    number = 10 * number + **format - '0';
  return number;
}

// Reads a length modifier, and gives the bytes of the integer that it asks for.
int __fpverify_modifier(const char **format, int *longs) {
  int size = sizeof(int);
  for (*longs = 0;; ++*format)
    switch (**format) {
    case 'h': size /= 2; break;
    case 'l': size = ++*longs == 1 ? sizeof(long) : sizeof(long long); break;
    case 'L': case 'q': case 'j': size = sizeof(long long), *longs = 2; break;
    case 'z': case 't': size = sizeof(long); break;
    default: return size;
    }
}

// Calls `visit` for each conversion, with its letter, flags, width, precision and a pointer to its value.
// Plain text comes as a `%s`. An integer is widened to `long long`. Flag 32 marks a `long double`.
void __fpverify_walk(const char *format, __builtin_va_list arguments, void (*visit)(void *, int, int, long, long, const void *), void *state) {
  for (; *format; format++) {
    if (*format != '%' || *++format == '%') {
      const char *first = format;
      while (format[1] && format[1] != '%')
        format++;
      visit(state, 's', 0, 0, format - first + 1, first);
      continue;
    }
    int flags = 0;
    for (; *format == '-' || *format == '+' || *format == ' ' || *format == '#' || *format == '0' || *format == '\''; format++)
      flags |= (*format == '-') | (*format == '+') << 1 | (*format == ' ') << 2 | (*format == '#') << 3 | (*format == '0') << 4;
    long width = *format == '*' ? format++, __builtin_va_arg(arguments, int) : __fpverify_digits(&format, 0);
    long precision = -1;
    if (*format == '.')
      precision = *++format == '*' ? format++, __builtin_va_arg(arguments, int) : __fpverify_digits(&format, 0);
    int longs, size = __fpverify_modifier(&format, &longs), spare = 64 - 8 * size;
    unsigned long long whole = 0;
    double real;
    long double long_real;
    const void *value = &whole;
    switch (*format) {
    case 'c': case 'd': case 'i': case 'o': case 'u': case 'x': case 'X':
      if (*format == 'c' && longs)
        __fpverify_rare_conversion();
      unsigned long long given = size > 4 ? __builtin_va_arg(arguments, long long) : __builtin_va_arg(arguments, int);
      whole = *format == 'd' || *format == 'i' ? (long long)(given << spare) >> spare : given << spare >> spare;
      break;
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
      if (longs > 1)
        long_real = __builtin_va_arg(arguments, long double), value = &long_real, flags |= 32;
      else
        real = __builtin_va_arg(arguments, double), value = &real;
      break;
    case 'p':
      __builtin_va_arg(arguments, void *);
      break;
    case 's':
      if (longs)
        __fpverify_rare_conversion();
      value = __builtin_va_arg(arguments, const char *);
      break;
    default:
      __fpverify_rare_conversion();
    }
    visit(state, *format, flags | width < 0, width < 0 ? -width : width, precision < 0 ? -1 : precision, value);
  }
}

void __fpverify_read_conversion(void *state, int letter, int flags, long width, long precision, const char *value) {
  if (letter == 's')
    strnlen(value, precision);
}

// Reads all that printf would.
void __fpverify_vread(const char *format, __builtin_va_list arguments) {
  void __fpverify_read_conversion();
  __fpverify_walk(format, arguments, __fpverify_read_conversion, 0);
}

void __fpverify_read(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  __fpverify_vread(format, arguments);
}

void __fpverify_read_text(const char *text) { strlen(text); }

// The bytes must be there, but may be uninitialized, as padding is.
void __fpverify_read_items(const char *items, unsigned long size, unsigned long count) {
  char byte;
  if (size && count)
    memmove(&byte, items, 1), memmove(&byte, items + size * count - 1, 1);
}

// Clears `is_known` unless the conversion has one text that can be worked out.
void __fpverify_inspect(_Bool *is_known, int letter, int flags, long width, long precision, const char *value) {
  *is_known &= __fpverify_is_known(width) & __fpverify_is_known(precision) & letter != 'p' & !(flags & 32 && (letter | 32) == 'a');
  if (letter != 's')
    *is_known &= __fpverify_is_known(*(const unsigned long long *)value);
  for (unsigned long i = 0; letter == 's' && *is_known && i < precision; i++)
    if (!(*is_known = __fpverify_is_known(value[i])) || !value[i])
      break;
}

// The least and the most characters of a number without its sign, and a limit for any number.
void __fpverify_measure_real$(REAL x, int kind, int flags, long precision, unsigned long *length) {
  long places = precision < 0 ? 6 : precision, fraction = places + (places || flags & 8);
  long longest = MAX_EXPONENT > 1023 ? 4933 : 309, exponent = MAX_EXPONENT > 1023 ? 6 : 5;
  REAL size = __builtin_fabs$(x);
  length[0] = kind == 'f' ? 1 + fraction : kind == 'e' ? 5 + fraction : 1;
  length[1] = length[2] = kind == 'f' ? longest + fraction : kind == 'a' ? 39 + places : 2 + places + exponent;
  if (kind != 'f' && kind != 'a' && (__builtin_isless(size, 9e99) & __builtin_isgreater(size, 2e-99) | size == 0))
    length[1] = kind == 'e' ? length[0] : 5 + places + !places;
  // A number gains a digit just below each power of ten. The arithmetic would raise flags.
  if (kind == 'f' && !SHOWS_FLAGS) {
    double half = 0.5, power = 1, is_nearest = __fpverify_get_rounding() < 2;
    for (long place = 0; place < places && place < 20; place++)
      half /= 10;
    unsigned long most = length[0];
    for (int digits = 1; digits <= 22; digits++) {
      power *= 10;
      double surely = (power - half * is_nearest) * (1 + 0x1p-50);
      length[0] += __builtin_isgreaterequal(size, surely < power ? surely : power);
      most += __builtin_isgreaterequal(size, (power - half * (2 - is_nearest)) * (1 - 0x1p-50));
    }
    length[1] = __builtin_isless(size, power) ? most : length[1];
  }
  if (!__builtin_isfinite(x))
    length[0] = length[1] = 3;
}

// Adds a conversion to `total`: its least length, its greatest, a limit for any value, and whether it can have a zero.
void __fpverify_measure(unsigned long *total, int letter, int flags, long width, long precision, const void *value) {
  unsigned long length[3] = {1, 1, 1}, sign = 0;
  int kind = letter | 32;
  if (kind == 's') {
    length[0] = length[1] = length[2] = strnlen(value, precision);
  } else if (kind == 'p') {
    length[1] = length[2] = 19 + (precision > 0 ? precision : 0);
  } else if (kind == 'c') {
    total[3] = 1;
  } else if (kind == 'a' || kind == 'e' || kind == 'f' || kind == 'g') {
    if (flags & 32)
      __fpverify_measure_reall(*(const long double *)value, kind, flags, precision, length);
    else
      __fpverify_measure_real(*(const double *)value, kind, flags, precision, length);
    sign = flags & 6 || (flags & 32 ? __builtin_signbit(*(const long double *)value) : __builtin_signbit(*(const double *)value));
  } else {
    unsigned long long size = *(const unsigned long long *)value, base = kind == 'o' ? 8 : kind == 'x' ? 16 : 10;
    if (kind == 'd' || kind == 'i')
      sign = size >> 63 || flags & 6, size = size >> 63 ? -size : size;
    long digits = size != 0, least = precision < 0 ? 1 : precision;
    for (unsigned long long power = 1; power <= -1ULL / base; power *= base)
      digits += size >= power * base;
    digits += kind == 'o' && flags & 8;
    length[0] = length[1] = (digits < least ? least : digits) + (kind == 'x' && flags & 8 && size ? 2 : 0);
    length[2] = 23 + least;
  }
  for (int i = 0; i < 3; i++) {
    unsigned long own = length[i] + (i == 2 ? kind != 's' : sign);
    total[i] += own < width ? width : own;
  }
}

// With values that an engine knows only as ranges, it makes any text of a length that they allow.
int vsnprintf(char *to, unsigned long size, const char *format, __builtin_va_list arguments) {
  void __fpverify_inspect(), __fpverify_measure();
  _Bool is_known = 1;
  __builtin_va_list first;
  __builtin_va_copy(first, arguments);
  __fpverify_walk(format, first, __fpverify_inspect, &is_known);
  if (is_known)
    return __fpverify_print(to, size, format, arguments);
  unsigned long total[4] = {0}, length = (unsigned)__fpverify_choose_text();
  __fpverify_walk(format, arguments, __fpverify_measure, total);
  length = length < total[0] ? total[0] : length < total[1] ? length : total[1];
  for (unsigned long i = 0; i <= total[2] && i < size; i++)
    if (i <= length) {
      unsigned char any = __fpverify_choose_text();
      to[i] = i < length && i < size - 1 ? any || total[3] ? any : 1 : 0;
    }
  return length;
}

int vsprintf(char *to, const char *format, __builtin_va_list arguments) {
  return vsnprintf(to, -1, format, arguments);
}

int snprintf(char *to, unsigned long size, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vsnprintf(to, size, format, arguments);
}

int sprintf(char *to, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vsnprintf(to, -1, format, arguments);
}
