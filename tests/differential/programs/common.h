void out(unsigned long long);
#define COUNT(array) (sizeof array / sizeof *array)

/* The significant bytes of a float, exactly. */
static void out_bits(const void *object, unsigned size) {
  unsigned long long words[2] = {0, 0};
  __builtin_memcpy(words, object, size);
  out(words[0]);
  if (size > 8)
    out(words[1]);
}
#define OUT(x) ({ __auto_type value_ = (x); out_bits(&value_, _Generic(value_, long double: 10, default: sizeof value_)); })

/* Which of two NaNs an operation keeps depends on the order that the compiler chose. */
#define OUT_NUMBER(x) ({ __auto_type number_ = (x); out(number_ != number_); if (number_ == number_) OUT(number_); })

#ifdef __LP64__
#define LP64_ONLY(...) __VA_ARGS__
#else
#define LP64_ONLY(...) {}
#endif
