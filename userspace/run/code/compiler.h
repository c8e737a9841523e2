/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_COMPILER_H
#define VYOMA_COMPILER_H

#include "run/code/code.h"

/* Writes the machine code to @out, or exits. @arch is as in struct cache_key. */
void compiler_run(const struct code *code, const char *arch, int out);

/* How vyoma-compile exits if it has reached its limit. */
#define EXIT_NO_MEMORY 124

#endif
