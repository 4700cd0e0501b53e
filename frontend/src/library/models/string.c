// string.h. memcpy, memmove and memset are instructions.

// Checks that bytes are there, although the call may not come to read them.
void __fpverify_require_bytes(const char *bytes, unsigned long size) {
  char last;
  __fpverify_require_pointer(bytes);
  if (size)
    memmove(&last, bytes + (size > -1UL / 2 ? -1UL / 2 : size - 1), 1);
}

int memcmp(const unsigned char *a, const unsigned char *b, unsigned long size) {
  __fpverify_require_bytes(a, size), __fpverify_require_bytes(b, size);
  for (unsigned long i = 0; i < size; i++)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}

void *memchr(const unsigned char *bytes, int wanted, unsigned long size) {
  __fpverify_require_pointer(bytes);
  for (unsigned long i = 0; i < size; i++)
    if (bytes[i] == (unsigned char)wanted)
      return (void *)(bytes + i);
  return 0;
}

void bzero(void *bytes, unsigned long size) { memset(bytes, 0, size); }

unsigned long strnlen(const char *text, unsigned long most) {
  __fpverify_require_pointer(text);
  unsigned long length = 0;
  while (length < most && text[length])
    length++;
  return length;
}

unsigned long strlen(const char *text) { return strnlen(text, -1); }

int strncmp(const unsigned char *a, const unsigned char *b, unsigned long most) {
  __fpverify_require_pointer(a), __fpverify_require_pointer(b);
  for (unsigned long i = 0; i < most; i++)
    if (a[i] != b[i] || !a[i])
      return a[i] - b[i];
  return 0;
}

// A string must end within its array, even if the result is known before.
int strcmp(const char *a, const char *b) {
  strlen(a), strlen(b);
  return strncmp(a, b, -1);
}

int strcoll(const char *a, const char *b) { return strcmp(a, b); }

char *stpcpy(char *to, const char *from) {
  // An overlap could keep the loop from ending, so it is looked for at each byte.
  for (unsigned long i = 0;; i++) {
    __fpverify_require_apart(to, i + 1, from, i + 1);
    if (!(to[i] = from[i]))
      return to + i;
  }
}

char *strcpy(char *to, const char *from) {
  stpcpy(to, from);
  return to;
}

char *strncpy(char *to, const char *from, unsigned long size) {
  __fpverify_require_pointer(to), __fpverify_require_pointer(from);
  unsigned long length = 0;
  for (unsigned long i = 0; i < size; i++) {
    __fpverify_require_apart(to, size, from, length + 1);
    to[i] = from[length] ? from[length++] : 0;
  }
  return to;
}

char *strncat(char *to, const char *from, unsigned long most) {
  __fpverify_require_pointer(from);
  char *end = to + strlen(to);
  for (unsigned long i = 0; i < most; i++) {
    __fpverify_require_apart(to, end - to + 1, from, i + 1);
    if (!from[i])
      break;
    *end++ = from[i];
  }
  *end = 0;
  return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, -1); }

unsigned long strxfrm(char *to, const char *from, unsigned long size) {
  unsigned long length = strlen(from);
  if (size)
    strncpy(to, from, length < size ? length + 1 : size);
  return length;
}

char *strchr(const char *text, int wanted) {
  strlen(text);
  for (; *text != (char)wanted; text++)
    if (!*text)
      return 0;
  return (char *)text;
}

char *strrchr(const char *text, int wanted) {
  const char *last = 0;
  do
    if (*text == (char)wanted)
      last = text;
  while (*text++);
  return (char *)last;
}

unsigned long strspn(const char *text, const char *accepted) {
  strlen(text), strlen(accepted);
  unsigned long length = 0;
  while (text[length] && strchr(accepted, text[length]))
    length++;
  return length;
}

unsigned long strcspn(const char *text, const char *rejected) {
  strlen(text);
  unsigned long length = 0;
  while (!strchr(rejected, text[length]))
    length++;
  return length;
}

char *strpbrk(const char *text, const char *wanted) {
  text += strcspn(text, wanted);
  return *text ? (char *)text : 0;
}

char *strstr(const char *text, const char *wanted) {
  strlen(text);
  for (unsigned long length = strlen(wanted); strncmp(text, wanted, length); text++)
    if (!*text)
      return 0;
  return (char *)text;
}

char *strtok_r(char *text, const char *separators, char **rest) {
  if (!text)
    text = *rest;
  text += strspn(text, separators);
  *rest = text + strcspn(text, separators);
  if (!*text)
    return 0;
  if (**rest)
    *(*rest)++ = 0;
  return text;
}

char *strtok(char *text, const char *separators) {
  static char *rest;
  return strtok_r(text, separators, &rest);
}

char *strndup(const char *text, unsigned long most) {
  unsigned long length = strnlen(text, most);
  char *copy = malloc(length + 1);
  memcpy(copy, text, length);
  copy[length] = 0;
  return copy;
}

char *strdup(const char *text) { return strndup(text, -1); }
