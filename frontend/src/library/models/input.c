// The functions of stdio.h that read a stream. What they read is an input.

// The character that was put back on the standard input, or -1.
int __fpverify_unread = -1;

// Whether the standard input has ended.
int __fpverify_has_ended = 0;

int fgetc(void *stream) {
  extern void *stdin;
  extern int __fpverify_unread, __fpverify_has_ended;
  int unread = __fpverify_unread;
  if (stream == stdin && (unread >= 0 || __fpverify_has_ended))
    return __fpverify_unread = -1, unread;
  int character = __VERIFIER_nondet_int();
  __VERIFIER_assume(character >= -1 & character <= 255);
  __fpverify_has_ended |= stream == stdin & character < 0;
  return character;
}

int getc(void *stream) { return fgetc(stream); }

int getchar(void) {
  extern void *stdin;
  return fgetc(stdin);
}

int ungetc(int character, void *stream) {
  extern void *stdin;
  extern int __fpverify_unread, __fpverify_has_ended;
  if (stream != stdin || __fpverify_unread >= 0)
    __fpverify_rare_stream();
  if (character == -1)
    return -1;
  __fpverify_has_ended = 0;
  return __fpverify_unread = character & 255;
}

// `scanf` can meet the end too, so any call may be the first to report it.
int feof(void *stream) {
  extern void *stdin;
  extern int __fpverify_has_ended;
  if (stream == stdin && __fpverify_has_ended)
    return 1;
  _Bool input_ends = __VERIFIER_nondet_bool();
  return input_ends;
}

char *fgets(char *to, int size, void *stream) {
  int length = 0;
  for (int character = 0; length + 1 < size && character != '\n' && (character = fgetc(stream)) >= 0;)
    to[length++] = character;
  if (size < 1 || size > 1 && !length)
    return 0;
  to[length] = 0;
  return to;
}

// Reads for a `%c` or a `%s`, and says whether there was anything.
int __fpverify_scan_word(void *stream, char *to, int letter, long width) {
  long length = 0;
  for (width = width ? width : letter == 'c' ? 1 : -1; length != width; length++) {
    int character = fgetc(stream);
    if (character < 0 || letter == 's' && (character == ' ' || character >= '\t' && character <= '\r')) {
      __VERIFIER_assume(character < 0 || length);
      break;
    }
    to[length] = character;
  }
  if (length && letter == 's')
    to[length] = 0;
  return length > 0;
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
  extern int __fpverify_unread;
  int count = 0;
  // It may have read a character that was put back, and puts back one that can be any.
  __fpverify_unread = -1;
  for (; *format; format++) {
    if (*format != '%' || *++format == '%')
      continue;
    long width = __fpverify_digits(&format, 0);
    int longs, size = __fpverify_modifier(&format, &longs), kind = *format | 32;
    if ((*format == 'c' || *format == 's') && !longs) {
      if (!__fpverify_scan_word(stream, __builtin_va_arg(arguments, char *), *format, width))
        break;
      count++;
      continue;
    }
    int is_float = kind == 'a' || kind == 'e' || kind == 'f' || kind == 'g';
    if (width || !is_float && kind != 'd' && kind != 'i' && kind != 'o' && kind != 'u' && kind != 'x')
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

int vscanf(const char *format, __builtin_va_list arguments) {
  extern void *stdin;
  return vfscanf(stdin, format, arguments);
}

int scanf(const char *format, ...) {
  extern void *stdin;
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vfscanf(stdin, format, arguments);
}
