// The standard streams of a program that is run on tests. A model whose name starts with `tested_`
// then stands in for the function with the rest of that name. A test comes as inputs, which are
// all read at the start, so that it means the same to an edited program.

// What is left of the standard input, and where that ends.
char *__fpverify_input = 0;

char *__fpverify_input_end = 0;

// The expected output, how long it is, and how much of it has been matched.
char *__fpverify_expected = 0;

unsigned long __fpverify_expected_length = 0;

unsigned long __fpverify_matched = 0;

// The relative and the absolute tolerance for numbers.
double __fpverify_tolerance[2] = {0};

// What was printed in place of the rest of the expected output.
char __fpverify_difference[160] = {0};

// Reads a length, and that many bytes. A zero follows them.
char *__fpverify_read_bytes(unsigned long *length) {
  unsigned long long bytes = __VERIFIER_nondet_ulonglong();
  unsigned long long *words = __fpverify_allocate(bytes / 8 * 8 + 8);
  for (unsigned long i = 0; i <= bytes / 8; i++) {
    unsigned long long word = __VERIFIER_nondet_ulonglong();
    words[i] = word;
  }
  *length = bytes;
  return (char *)words;
}

// Reads a test but for its arguments, and gives how many of those there are.
int __fpverify_start_test(void) {
  extern char *__fpverify_input, *__fpverify_input_end, *__fpverify_expected;
  extern unsigned long __fpverify_expected_length;
  extern double __fpverify_tolerance[2];
  for (int i = 0; i < 2; i++) {
    double tolerance = __VERIFIER_nondet_double();
    __fpverify_tolerance[i] = tolerance;
  }
  unsigned long length;
  __fpverify_input = __fpverify_read_bytes(&length), __fpverify_input_end = __fpverify_input + length;
  __fpverify_expected = __fpverify_read_bytes(&__fpverify_expected_length);
  int count = __VERIFIER_nondet_int();
  return count;
}

char **__fpverify_read_arguments(int count) {
  unsigned long length;
  char **all = __fpverify_allocate((count + 1) * sizeof *all);
  for (int i = 0; i < count; i++)
    all[i] = __fpverify_read_bytes(&length);
  all[count] = 0;
  return all;
}

// Fails the test unless `is_same`. `text` is what was printed from the first difference on.
void __fpverify_compare(_Bool is_same, const char *text, unsigned long length) {
  extern char __fpverify_difference[160];
  if (!is_same)
    memcpy(__fpverify_difference, text, length < 159 ? length : 159);
  __fpverify_require_output(is_same);
}

int __fpverify_starts_number(const char *text) {
  text += *text == '-' || *text == '+';
  text += *text == '.';
  return *text >= '0' && *text <= '9';
}

// Compares the numbers in which two texts first differ, after `shared` equal characters. The search for
// a repair watches this comparison, to learn how far off a run is.
void __fpverify_measure_miss(const char *text, const char *wanted, unsigned long shared) {
  static _Bool is_low;
  for (; shared && (text[-1] >= '0' && text[-1] <= '9' || text[-1] == '.' || text[-1] == '-'); shared--)
    text--, wanted--;
  if (__fpverify_starts_number(__fpverify_skip_space(wanted)))
    is_low = strtod(text, 0) < strtod(wanted, 0);
}

// Matches output with what is expected next. With a tolerance, it must be a whole line and end in a zero.
void __fpverify_match(const char *text, unsigned long length, _Bool is_tolerant) {
  extern char *__fpverify_expected;
  extern unsigned long __fpverify_expected_length, __fpverify_matched;
  extern double __fpverify_tolerance[2];
  const char *end = text + length, *wanted = __fpverify_expected + __fpverify_matched;
  const char *last = __fpverify_expected + __fpverify_expected_length;
  _Bool is_same = 1;
  while (text < end) {
    const char *own = text, *other = wanted;
    // The blanks before a number change with its length.
    while (is_tolerant && *own == ' ')
      own++;
    while (is_tolerant && *other == ' ')
      other++;
    if (is_tolerant && __fpverify_starts_number(own) && __fpverify_starts_number(other)) {
      double printed = strtod(own, (char **)&own), right = strtod(other, (char **)&other);
      double allowed = __fpverify_tolerance[0] * __builtin_fabs(right) + __fpverify_tolerance[1];
      if (!(is_same = printed == right || __builtin_isfinite(right) && __builtin_fabs(printed - right) <= allowed))
        break;
      text = own, wanted = other;
    } else {
      // An editor may have saved the expected output with other line ends.
      wanted += *wanted == '\r' && *text == '\n' && wanted[1] == '\n';
      if (!(is_same = wanted < last && *text == *wanted))
        break;
      text++, wanted++;
    }
  }
  __fpverify_matched = wanted - __fpverify_expected;
  if (!is_same) {
    char ended[length + 1];
    unsigned long shared = length - (end - text);
    memcpy(ended, end - length, length), ended[length] = 0;
    __fpverify_measure_miss(ended + shared, wanted, is_tolerant ? 0 : shared);
  }
  __fpverify_compare(is_same, text, end - text);
}

// Writes to a stream. Only the standard output counts. A null text ends it.
void __fpverify_write(void *stream, const char *text, unsigned long length) {
  extern void *stdout, *stderr;
  extern double __fpverify_tolerance[2];
  static char *line;
  static unsigned long used, room;
  if (stream != stdout && stream != stderr)
    __fpverify_rare_stream();
  if (stream != stdout)
    return;
  if (__fpverify_tolerance[0] == 0 && __fpverify_tolerance[1] == 0) {
    if (length)
      __fpverify_match(text, length, 0);
    return;
  }
  for (unsigned long i = 0; i < length; i++) {
    if (used + 2 > room)
      line = realloc(line, room = 2 * room + 128);
    line[used++] = text[i], line[used] = 0;
    if (text[i] == '\n')
      __fpverify_match(line, used, 1), used = 0;
  }
  if (!text && used)
    __fpverify_match(line, used, 1);
}

void __fpverify_end_test(void) {
  extern void *stdout;
  extern unsigned long __fpverify_expected_length, __fpverify_matched;
  __fpverify_write(stdout, 0, 0);
  __fpverify_compare(__fpverify_matched == __fpverify_expected_length, "", 0);
}

int tested_vfprintf(void *stream, const char *format, __builtin_va_list arguments) {
  char text[256];
  __builtin_va_list again;
  __builtin_va_copy(again, arguments);
  int length = __fpverify_print(text, sizeof text, format, arguments);
  if (length < sizeof text) {
    __fpverify_write(stream, text, length);
  } else {
    char longer[length + 1];
    __fpverify_write(stream, longer, __fpverify_print(longer, length + 1, format, again));
  }
  return length;
}

int tested_vprintf(const char *format, __builtin_va_list arguments) {
  extern void *stdout;
  return vfprintf(stdout, format, arguments);
}

int tested_fprintf(void *stream, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vfprintf(stream, format, arguments);
}

int tested_printf(const char *format, ...) {
  extern void *stdout;
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return vfprintf(stdout, format, arguments);
}

int tested_fputs(const char *text, void *stream) { return __fpverify_write(stream, text, strlen(text)), 1; }

int tested_puts(const char *text) {
  extern void *stdout;
  return fputs(text, stdout), fputc('\n', stdout), strlen(text) + 1;
}

int tested_fputc(int c, void *stream) {
  char byte = c;
  return __fpverify_write(stream, &byte, 1), c & 255;
}

int tested_putc(int c, void *stream) { return fputc(c, stream); }

int tested_putchar(int c) {
  extern void *stdout;
  return fputc(c, stdout);
}

unsigned long tested_fwrite(const void *items, unsigned long size, unsigned long count, void *stream) {
  return __fpverify_write(stream, items, size * count), size ? count : 0;
}

int tested_fflush(void *stream) { return 0; }

int tested_setvbuf(void *stream, char *buffer, int mode, unsigned long size) { return 0; }

int tested_fgetc(void *stream) {
  extern void *stdin;
  extern char *__fpverify_input, *__fpverify_input_end;
  extern int __fpverify_has_ended;
  if (stream != stdin)
    __fpverify_rare_stream();
  if (__fpverify_input < __fpverify_input_end)
    return *__fpverify_input++ & 255;
  __fpverify_has_ended = 1;
  return -1;
}

int tested_ungetc(int character, void *stream) {
  extern void *stdin;
  extern char *__fpverify_input;
  extern int __fpverify_has_ended;
  if (stream != stdin)
    __fpverify_rare_stream();
  if (character == -1)
    return -1;
  __fpverify_has_ended = 0;
  return (*--__fpverify_input = character) & 255;
}

int tested_feof(void *stream) {
  extern int __fpverify_has_ended;
  return __fpverify_has_ended;
}

unsigned long tested_fread(char *to, unsigned long size, unsigned long count, void *stream) {
  unsigned long length = 0;
  for (int byte; length < size * count && (byte = fgetc(stream)) >= 0;)
    to[length++] = byte;
  return size ? length / size : 0;
}

int tested_vfscanf(void *stream, const char *format, __builtin_va_list arguments) {
  extern void *stdin;
  extern char *__fpverify_input, *__fpverify_input_end;
  extern int __fpverify_has_ended;
  int count = __fpverify_scan((const char **)&__fpverify_input, &__fpverify_has_ended, format, arguments);
  if (stream != stdin || !*__fpverify_input && __fpverify_input < __fpverify_input_end)
    __fpverify_rare_stream();
  return count;
}
