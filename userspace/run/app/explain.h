/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_EXPLAIN_H
#define VYOMA_RUN_EXPLAIN_H

#include "run/code/wasmtime.h"

/* Any thread may call it. It says nothing from the second refusal of a kind on. */
void explain_refusal(const struct vyoma_spec *spec, enum wasm_refusal refusal, const char *subject);

#endif
