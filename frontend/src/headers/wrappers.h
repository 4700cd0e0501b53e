// Headers that are found before the C library's own. Each starts at a line of four slashes.

//// assert.h
// `assert` stays a call, so that it is checked under NDEBUG too and its operand keeps its place.
#include_next <assert.h>
#undef assert
#ifdef NDEBUG
#define assert __fpverify_disabled_assert
#else
#define assert assert
#endif

//// ctype.h
// The macros read tables of the library's own. The functions have models.
#include_next <ctype.h>
#undef isalnum
#undef isalpha
#undef isblank
#undef iscntrl
#undef isdigit
#undef isgraph
#undef islower
#undef isprint
#undef ispunct
#undef isspace
#undef isupper
#undef isxdigit
#undef tolower
#undef toupper

//// errno.h
// Each library has its own way to `errno`. The models take glibc's.
#include_next <errno.h>
#undef errno
int *__errno_location(void);
#define errno (*__errno_location())

//// stdio.h
// newlib reaches the streams through a structure of its own, and picolibc inlines their functions.
#include_next <stdio.h>
#ifdef _REENT
#undef stdin
#undef stdout
#undef stderr
extern FILE *stdin, *stdout, *stderr;
#endif
#undef putc
#undef putchar

//// gnu/stubs-32.h
// glibc's x86-64 headers serve i386 too, but for this list of missing functions.

//// fpverify-guess.h
#if !defined __x86_64__ || !defined __LP64__ || !defined __SSE2_MATH__ || defined __clang__ || __GNUC__ < 12 || \
    defined __FMA__ || defined __FMA4__ || defined __AVX512F__ || defined __CHAR_UNSIGNED__ || \
    defined __NO_MATH_ERRNO__ || !__has_include(<gnu/libc-version.h>)
#error this compiler is not gcc for plain x86-64 with glibc
#endif
