/* string.h, stdlib.h and ctype.h. */
#include "common.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Only the sign of a comparison is the same in every version of glibc's assembly. */
#ifdef __LP64__
#define ORDER(order) out(order)
#else
#define ORDER(order) out(((order) > 0) - ((order) < 0))
#endif
#define WHERE(found) out((found) ? (char *)(found) - a : -1)

static void out_text(const char *text, size_t size) { while (size--) out(*text++); }

void test_strings(void) {
  const char *texts[] = {"", "a", "ab", "abcab", "b,,c", "\xe9z", "ca"};
  for (size_t i = 0; i < COUNT(texts) * COUNT(texts); i++) {
    const char *a = texts[i / COUNT(texts)], *b = texts[i % COUNT(texts)];
    char buffer[16];
    out(strlen(a)), out(strnlen(a, 2)), ORDER(strcmp(a, b)), ORDER(strncmp(a, b, 2)), ORDER(memcmp(a, b, 1)), ORDER(strcoll(a, b));
    out(strspn(a, b)), out(strcspn(a, b)), WHERE(strstr(a, b)), WHERE(strpbrk(a, b));
    WHERE(strchr(a, *b)), WHERE(strrchr(a, *b)), WHERE(memchr(a, *b, strlen(a)));
    memset(buffer, 'x', sizeof buffer), strncat(strcat(strcpy(buffer, a), b), a, 2), out_text(buffer, sizeof buffer);
    memmove(buffer + 1, buffer, 9), strncpy(buffer + 3, b, 4), out(strxfrm(buffer + 9, a, 6)), out_text(buffer, sizeof buffer);
    char *copy = strdup(a);
    for (char *word = strtok(copy, b); word; word = strtok(NULL, b)) out(word - copy), out(strlen(word));
    free(copy);
  }
}

void test_characters(void) {
  for (int c = -128; c < 256; c++) {
    out(isalnum(c)), out(isalpha(c)), out(isblank(c)), out(iscntrl(c)), out(isdigit(c)), out(isgraph(c));
    out(islower(c)), out(isprint(c)), out(ispunct(c)), out(isspace(c)), out(isupper(c)), out(isxdigit(c));
    out((isalpha)(c)), out((isspace)(c)), out((isalnum)(c)), out(tolower(c)), out(toupper(c));
  }
}

struct entry { int key; const char *name; };
static int by_key(const void *a, const void *b) { return ((struct entry *)a)->key - ((struct entry *)b)->key; }

void test_heap_and_sorting(void) {
  struct entry *entries = calloc(2, sizeof *entries), wanted = {3};
  out(entries[1].key), out(entries[1].name == NULL);
  entries[1].name = "kept";
  entries = realloc(entries, 9 * sizeof *entries);
  for (int i = 2; i < 9; i++) entries[i] = (struct entry){i * 5 % 4, "abcdefghi" + i};
  entries[0].name = "first";
  qsort(entries, 9, sizeof *entries, by_key);
  for (int i = 0; i < 9; i++) out(entries[i].key), out(*entries[i].name);
  out((struct entry *)bsearch(&wanted, entries, 9, sizeof *entries, by_key) - entries);
  out(realloc(entries, 0) == NULL), free(NULL), out(calloc(-1, 2) == NULL);
  for (int size = 1; size < 5; size++) out((uintptr_t)malloc(size) % 16), out((uintptr_t)aligned_alloc(16, 16 * size) % 16);
}

void test_integers(void) {
  out(abs(-3)), out(labs(4)), out(llabs(-5)), out(imaxabs(-6)), out(div(-7, 2).quot), out(ldiv(-7, 2).rem), out(lldiv(7, -2).quot);
  const char *texts[] = {"", "12", " \t-34x", "+0x1F", "0x", "077", "z", "-", "9223372036854775808", "-99999999999999999999", "4294967296"};
  for (size_t i = 0; i < COUNT(texts); i++) {
    const char *a = texts[i];
    char *end;
    out(atoi(a)), out(atol(a)), out(atoll(a));
    for (int base = 0; base <= 36; base += base ? 10 : 6)
      out(strtol(a, &end, base)), WHERE(end), out(strtoul(a, NULL, base)), out(strtoll(a, NULL, base)), out(strtoull(a, NULL, base));
  }
}
