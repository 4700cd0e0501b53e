// The integer instructions of ARM's Cortex-M processors, which inline assembly, CMSIS and the
// compilers' built-in functions all name. The saturation flag is not kept.

void __fpverify_arm_nop() {}

unsigned __fpverify_arm_mov(unsigned n) { return n; }

unsigned __fpverify_arm_clz(unsigned n) { return n ? __builtin_clz(n) : 32; }

unsigned __fpverify_arm_ror(unsigned n, unsigned bits) { return n >> (bits & 31) | n << (-bits & 31); }

unsigned __fpverify_arm_rev(unsigned n) { return __builtin_bswap32(n); }

unsigned __fpverify_arm_rev16(unsigned n) { return n >> 8 & 0x00ff00ff | n << 8 & 0xff00ff00; }

int __fpverify_arm_revsh(unsigned n) { return (short)__builtin_bswap16(n); }

unsigned __fpverify_arm_rbit(unsigned n) {
  n = n >> 1 & 0x55555555 | (n & 0x55555555) << 1;
  n = n >> 2 & 0x33333333 | (n & 0x33333333) << 2;
  return __builtin_bswap32(n >> 4 & 0x0f0f0f0f | (n & 0x0f0f0f0f) << 4);
}

int __fpverify_arm_clamp(long long n, long long low, long long high) { return n < low ? low : n > high ? high : n; }

int __fpverify_arm_ssat(int n, unsigned bits) { return __fpverify_arm_clamp(n, -(1LL << bits - 1), (1LL << bits - 1) - 1); }

unsigned __fpverify_arm_usat(int n, unsigned bits) { return __fpverify_arm_clamp(n, 0, (1LL << bits) - 1); }

int __fpverify_arm_qadd(int a, int b) { return __fpverify_arm_clamp((long long)a + b, -0x80000000LL, 0x7fffffff); }

int __fpverify_arm_qsub(int a, int b) { return __fpverify_arm_clamp((long long)a - b, -0x80000000LL, 0x7fffffff); }

int __fpverify_arm_smmla(int a, int b, int sum) { return sum + (unsigned)((long long)a * b >> 32); }

// Pairs of 16 bits.
unsigned __fpverify_arm_pack(unsigned low, unsigned high) { return low & 0xffff | high << 16; }

unsigned __fpverify_arm_pkhbt_lsl(unsigned a, unsigned b, unsigned bits) { return a & 0xffff | b << bits & 0xffff0000; }

unsigned __fpverify_arm_pkhtb_asr(unsigned a, int b, unsigned bits) { return a & 0xffff0000 | (long long)b >> bits & 0xffff; }

unsigned __fpverify_arm_pkhtb(unsigned a, int b) { return __fpverify_arm_pkhtb_asr(a, b, 0); }

unsigned __fpverify_arm_sxtb16(unsigned n) { return __fpverify_arm_pack((signed char)n, (signed char)(n >> 16)); }

unsigned __fpverify_arm_sxtb16_ror(unsigned n, unsigned bits) { return __fpverify_arm_sxtb16(__fpverify_arm_ror(n, bits)); }

unsigned __fpverify_arm_sadd16(int a, int b) { return __fpverify_arm_pack((short)a + (short)b, (a >> 16) + (b >> 16)); }

unsigned __fpverify_arm_ssub16(int a, int b) { return __fpverify_arm_pack((short)a - (short)b, (a >> 16) - (b >> 16)); }

unsigned __fpverify_arm_saturated(int low, int high) { return __fpverify_arm_pack(__fpverify_arm_ssat(low, 16), __fpverify_arm_ssat(high, 16)); }

unsigned __fpverify_arm_qadd16(int a, int b) { return __fpverify_arm_saturated((short)a + (short)b, (a >> 16) + (b >> 16)); }

unsigned __fpverify_arm_shadd16(int a, int b) { return __fpverify_arm_pack((short)a + (short)b >> 1, (a >> 16) + (b >> 16) >> 1); }

unsigned __fpverify_arm_qsub16(int a, int b) { return __fpverify_arm_saturated((short)a - (short)b, (a >> 16) - (b >> 16)); }

unsigned __fpverify_arm_shsub16(int a, int b) { return __fpverify_arm_pack((short)a - (short)b >> 1, (a >> 16) - (b >> 16) >> 1); }

unsigned __fpverify_arm_qasx(int a, int b) { return __fpverify_arm_saturated((short)a - (b >> 16), (a >> 16) + (short)b); }

unsigned __fpverify_arm_shasx(int a, int b) { return __fpverify_arm_pack((short)a - (b >> 16) >> 1, (a >> 16) + (short)b >> 1); }

unsigned __fpverify_arm_qsax(int a, int b) { return __fpverify_arm_saturated((short)a + (b >> 16), (a >> 16) - (short)b); }

unsigned __fpverify_arm_shsax(int a, int b) { return __fpverify_arm_pack((short)a + (b >> 16) >> 1, (a >> 16) - (short)b >> 1); }

// Adds or subtracts four pairs of bytes.
unsigned __fpverify_arm_saturated_bytes(unsigned a, unsigned b, int sign) {
  unsigned result = 0;
  for (int at = 0; at < 32; at += 8)
    result |= (__fpverify_arm_ssat((signed char)(a >> at) + sign * (signed char)(b >> at), 8) & 0xffu) << at;
  return result;
}

unsigned __fpverify_arm_qadd8(unsigned a, unsigned b) { return __fpverify_arm_saturated_bytes(a, b, 1); }

unsigned __fpverify_arm_qsub8(unsigned a, unsigned b) { return __fpverify_arm_saturated_bytes(a, b, -1); }

// Sums and differences of two products. With an `x`, the halves of `b` change places.
unsigned long long __fpverify_arm_smlald(int a, int b, unsigned long long sum) {
  return sum + (short)a * (short)b + (a >> 16) * (b >> 16);
}

unsigned long long __fpverify_arm_smlaldx(int a, int b, unsigned long long sum) {
  return __fpverify_arm_smlald(a, __fpverify_arm_ror(b, 16), sum);
}

unsigned __fpverify_arm_smlad(int a, int b, unsigned sum) { return __fpverify_arm_smlald(a, b, sum); }

unsigned __fpverify_arm_smuad(int a, int b) { return __fpverify_arm_smlald(a, b, 0); }

unsigned __fpverify_arm_smladx(int a, int b, unsigned sum) { return __fpverify_arm_smlaldx(a, b, sum); }

unsigned __fpverify_arm_smuadx(int a, int b) { return __fpverify_arm_smlaldx(a, b, 0); }

unsigned long long __fpverify_arm_smlsld(int a, int b, unsigned long long sum) {
  return sum + (short)a * (short)b - (a >> 16) * (b >> 16);
}

unsigned long long __fpverify_arm_smlsldx(int a, int b, unsigned long long sum) {
  return __fpverify_arm_smlsld(a, __fpverify_arm_ror(b, 16), sum);
}

unsigned __fpverify_arm_smlsd(int a, int b, unsigned sum) { return __fpverify_arm_smlsld(a, b, sum); }

unsigned __fpverify_arm_smusd(int a, int b) { return __fpverify_arm_smlsld(a, b, 0); }

unsigned __fpverify_arm_smlsdx(int a, int b, unsigned sum) { return __fpverify_arm_smlsldx(a, b, sum); }

unsigned __fpverify_arm_smusdx(int a, int b) { return __fpverify_arm_smlsldx(a, b, 0); }

unsigned long long __fpverify_arm_join(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }

unsigned __fpverify_arm_high(unsigned long long n) { return n >> 32; }

// An exclusive store, like a weak compare-and-exchange, fails whenever an interrupt comes between.
_Bool __fpverify_fails_spuriously(void) {
  _Bool exclusive_store_fails = __VERIFIER_nondet_bool();
  return exclusive_store_fails;
}

unsigned __fpverify_arm_ldrex(volatile unsigned *place) { return *place; }

unsigned __fpverify_arm_strex(unsigned n, volatile unsigned *place) {
  return __fpverify_fails_spuriously() || (*place = n, 0);
}

unsigned __fpverify_arm_ldrexh(volatile unsigned short *place) { return *place; }

unsigned __fpverify_arm_strexh(unsigned n, volatile unsigned short *place) {
  return __fpverify_fails_spuriously() || (*place = n, 0);
}

unsigned __fpverify_arm_ldrexb(volatile unsigned char *place) { return *place; }

unsigned __fpverify_arm_strexb(unsigned n, volatile unsigned char *place) {
  return __fpverify_fails_spuriously() || (*place = n, 0);
}
