// The output functions of stdio.h. They do nothing, and may return anything.

void *stdin = (char[1]){0};

void *stdout = (char[1]){0};

void *stderr = (char[1]){0};

int printf(const char *format, ...) { return __fpverify_choose(); }

int fprintf(void *stream, const char *format, ...) { return __fpverify_choose(); }

int vprintf(const char *format, __builtin_va_list arguments) { return __fpverify_choose(); }

int vfprintf(void *stream, const char *format, __builtin_va_list arguments) { return __fpverify_choose(); }

int puts(const char *text) { return __fpverify_choose(); }

int fputs(const char *text, void *stream) { return __fpverify_choose(); }

int putchar(int c) { return __fpverify_choose(); }

int putc(int c, void *stream) { return __fpverify_choose(); }

int fputc(int c, void *stream) { return __fpverify_choose(); }

int fflush(void *stream) { return __fpverify_choose(); }

int setvbuf(void *stream, char *buffer, int mode, unsigned long size) { return __fpverify_choose(); }

unsigned long fwrite(const void *items, unsigned long size, unsigned long count, void *stream) {
  unsigned missed = __fpverify_choose();
  return missed < count ? count - missed : 0;
}

void setbuf(void *stream, char *buffer) {}

void perror(const char *text) {}
