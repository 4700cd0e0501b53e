// ctype.h in the C locale. glibc's macros read the table, and its functions return the same bits.

const unsigned short **__ctype_b_loc(void) {
  enum { BLANK = 1, CNTRL = 2, PUNCT = 4, ALNUM = 8, UPPER = 0x100, LOWER = 0x200, ALPHA = 0x400,
         DIGIT = 0x800, XDIGIT = 0x1000, SPACE = 0x2000, PRINT = 0x4000, GRAPH = 0x8000,
         LETTER = PRINT | GRAPH | ALNUM | ALPHA };
  static const unsigned short table[384] = {
    [128 ... 128 + 127] = CNTRL,
    [128 + '\t'] = CNTRL | SPACE | BLANK,
    [128 + '\n' ... 128 + '\r'] = CNTRL | SPACE,
    [128 + ' '] = PRINT | SPACE | BLANK,
    [128 + '!' ... 128 + '~'] = PRINT | GRAPH | PUNCT,
    [128 + '0' ... 128 + '9'] = PRINT | GRAPH | ALNUM | DIGIT | XDIGIT,
    [128 + 'A' ... 128 + 'Z'] = LETTER | UPPER,
    [128 + 'A' ... 128 + 'F'] = LETTER | UPPER | XDIGIT,
    [128 + 'a' ... 128 + 'z'] = LETTER | LOWER,
    [128 + 'a' ... 128 + 'f'] = LETTER | LOWER | XDIGIT,
  };
  static const unsigned short *const start = table + 128;
  return (const unsigned short **)&start;
}

int isupper(int c) { return (*__ctype_b_loc())[c] & 0x100; }

int islower(int c) { return (*__ctype_b_loc())[c] & 0x200; }

int isalpha(int c) { return (*__ctype_b_loc())[c] & 0x400; }

int isdigit(int c) { return (*__ctype_b_loc())[c] & 0x800; }

int isxdigit(int c) { return (*__ctype_b_loc())[c] & 0x1000; }

int isspace(int c) { return (*__ctype_b_loc())[c] & 0x2000; }

int isprint(int c) { return (*__ctype_b_loc())[c] & 0x4000; }

int isgraph(int c) { return (*__ctype_b_loc())[c] & 0x8000; }

int isblank(int c) { return (*__ctype_b_loc())[c] & 0x1; }

int iscntrl(int c) { return (*__ctype_b_loc())[c] & 0x2; }

int ispunct(int c) { return (*__ctype_b_loc())[c] & 0x4; }

int isalnum(int c) { return (*__ctype_b_loc())[c] & 0x8; }

int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c >= -128 && c < -1 ? c + 256 : c; }

int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : c >= -128 && c < -1 ? c + 256 : c; }
