/* SPDX-License-Identifier: MIT */
/* Architectures, by the names that Wasmtime has for them. */
#ifndef VYOMA_ARCH_H
#define VYOMA_ARCH_H

#if defined(__x86_64__)
#define OWN_ARCH "x86_64"
#elif defined(__aarch64__)
#define OWN_ARCH "aarch64"
#elif defined(__riscv) && __riscv_xlen == 64
#define OWN_ARCH "riscv64"
#elif defined(__s390x__)
#define OWN_ARCH "s390x"
#else
#error "Wasmtime has no compiler for this architecture"
#endif

/* Takes Debian's name, uname's, or a target triple. It fails unless we can compile for that. */
int arch_parse(const char **arch, const char *text);

#endif
