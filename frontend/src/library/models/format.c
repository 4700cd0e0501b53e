// What output reads, and the functions of stdio.h that follow a format.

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

// Reads all that printf would, and gives the most characters that it could make of it.
unsigned long __fpverify_vread(const char *format, __builtin_va_list arguments) {
  unsigned long total = 0;
  for (; *format; format++) {
    if (*format != '%' || *++format == '%') {
      total++;
      continue;
    }
    while (*format == '-' || *format == '+' || *format == ' ' || *format == '#' || *format == '0' || *format == '\'')
      format++;
    long width = *format == '*' ? format++, __builtin_va_arg(arguments, int) : __fpverify_digits(&format, 0);
    long precision = -1;
    if (*format == '.')
      precision = *++format == '*' ? format++, __builtin_va_arg(arguments, int) : __fpverify_digits(&format, 0);
    int longs, size = __fpverify_modifier(&format, &longs);
    unsigned long most = precision < 0 ? 0 : precision;
    switch (*format) {
    case 'c': case 'd': case 'i': case 'o': case 'u': case 'x': case 'X':
      size > 4 ? __builtin_va_arg(arguments, long long) : __builtin_va_arg(arguments, int);
      most += *format == 'c' ? 1 + 5 * longs : size > 4 ? 23 : *format == 'o' ? 12 : 11;
      break;
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
      longs > 1 ? (void)__builtin_va_arg(arguments, long double) : (void)__builtin_va_arg(arguments, double);
      most += (*format | 32) == 'f' ? longs > 1 ? 4941 : 317 : (*format | 32) == 'a' ? 27 : precision < 0 ? 15 : 9;
      break;
    case 'p':
      __builtin_va_arg(arguments, void *);
      most += 19;
      break;
    case 's':
      if (longs)
        __fpverify_rare_conversion();
      most = strnlen(__builtin_va_arg(arguments, const char *), precision < 0 ? -1 : precision);
      break;
    default:
      __fpverify_rare_conversion();
    }
    width = width < 0 ? -width : width;
    total += most < width ? width : most;
  }
  return total;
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

// It makes any text that is no longer than the format allows.
int vsnprintf(char *to, unsigned long size, const char *format, __builtin_va_list arguments) {
  unsigned long most = __fpverify_vread(format, arguments), length = (unsigned)__fpverify_choose_text();
  length = length < most ? length : most;
  for (unsigned long i = 0; i <= most && i < size; i++)
    if (i <= length)
      to[i] = i < length && i < size - 1 ? __fpverify_choose_text() : 0;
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

// A number at an end of its type may stand for a text that is out of range.
void __fpverify_scanned_end(void) {
  if (__fpverify_choose())
    __fpverify_errno = ERANGE;
}

void __fpverify_scanned_real$(REAL x) {
  if (__builtin_isgreater(fabs$(x), scalbn$(1, MAX_EXPONENT)) || __builtin_islessequal(fabs$(x), scalbn$(1, 1 - MAX_EXPONENT)))
    __fpverify_scanned_end();
}

// A `long` saturates, and is then cut to the size that was asked for.
void __fpverify_scanned_whole(long long n) {
  n = n < 0 ? ~n : n;
  if (n == 0 || n == -1UL >> 1 || n == -1ULL >> 1)
    __fpverify_scanned_end();
}

// Each number is an input, and so is whether there is one. Inputs take their names from the variables.
int vfscanf(void *stream, const char *format, __builtin_va_list arguments) {
  int count = 0;
  for (; *format; format++) {
    if (*format != '%' || *++format == '%')
      continue;
    int longs, size = __fpverify_modifier(&format, &longs), kind = *format | 32;
    int is_float = kind == 'a' || kind == 'e' || kind == 'f' || kind == 'g';
    if (!is_float && kind != 'd' && kind != 'i' && kind != 'o' && kind != 'u' && kind != 'x')
      __fpverify_rare_conversion();
    _Bool scan_succeeds = __VERIFIER_nondet_bool();
    if (!scan_succeeds)
      break;
    void *to = __builtin_va_arg(arguments, void *);
    if (is_float && longs == 0) {
      float scanned = __VERIFIER_nondet_float();
      *(float *)to = scanned;
      if (SHOWS_ERRNO)
        __fpverify_scanned_realf(scanned);
    } else if (is_float && longs == 1) {
      double scanned = __VERIFIER_nondet_double();
      *(double *)to = scanned;
      if (SHOWS_ERRNO)
        __fpverify_scanned_real(scanned);
    } else if (is_float) {
      long double scanned = __VERIFIER_nondet_longdouble();
      *(long double *)to = scanned;
      if (SHOWS_ERRNO)
        __fpverify_scanned_reall(scanned);
    } else if (size <= sizeof(int)) {
      int scanned = __VERIFIER_nondet_int();
      memcpy(to, &scanned, size);
      if (SHOWS_ERRNO)
        __fpverify_scanned_whole(scanned);
    } else {
      long long scanned = __VERIFIER_nondet_longlong();
      *(long long *)to = scanned;
      if (SHOWS_ERRNO)
        __fpverify_scanned_whole(scanned);
    }
    count++;
  }
  if (count)
    return count;
  _Bool input_ends = __VERIFIER_nondet_bool();
  return -input_ends;
}

int fscanf(void *stream, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vfscanf(stream, format, arguments);
}

int scanf(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vfscanf(0, format, arguments);
}
