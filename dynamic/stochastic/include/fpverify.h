/* Marks for `fpverify stochastic`, which defines __FPVERIFY_STOCHASTIC__ when it compiles. Define it
   yourself in a program that you build: each mark is then one `nop`. Otherwise they are nothing. */
#ifndef FPVERIFY_H
#define FPVERIFY_H

#ifdef __FPVERIFY_STOCHASTIC__

/* Stops perturbing if `on` is zero, and starts again if it is not. A run starts with it on. */
static __inline__ void fpverify_perturb(int on) {
  __asm__ __volatile__("nopl 0x46505630(%%rax)" : : "D"(on) : "memory");
}

/* Starts a phase for `--localize=phases`, which lasts until the next one starts. */
static __inline__ void fpverify_phase(const char *name) {
  __asm__ __volatile__("nopl 0x46505631(%%rax)" : : "D"(name) : "memory");
}

#else

#define fpverify_perturb(on) ((void)(on))
#define fpverify_phase(name) ((void)(name))

#endif
#endif
