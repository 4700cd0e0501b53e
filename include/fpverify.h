/* Marks for `fpverify stochastic`. Under any other compiler they do nothing. */
#ifndef FPVERIFY_H
#define FPVERIFY_H

#ifdef __FPVERIFY_STOCHASTIC__

/* Stops perturbing if `on` is zero, and starts again if it is not. A run starts with it on. */
void fpverify_perturb(int on);

/* Starts a phase for `--localize=phases`, which lasts until the next one starts. */
void fpverify_phase(const char *name);

#else

#define fpverify_perturb(on) ((void)(on))
#define fpverify_phase(name) ((void)(name))

#endif
#endif
