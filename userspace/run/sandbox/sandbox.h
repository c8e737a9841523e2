/* SPDX-License-Identifier: MIT */
/* What confines an app beside WebAssembly. Each of these exits if it cannot. */
#ifndef VYOMA_SANDBOX_H
#define VYOMA_SANDBOX_H

#include "lib/base/spec.h"

/* Keeps the process on the app's CPU, if it has one. */
void sandbox_pin(const struct vyoma_spec *spec);

/* For what can be refused before the app takes its name. */
void sandbox_check(const struct vyoma_spec *spec);

/* Needs filter_build(). It does nothing for an app with no user id of its own. */
void sandbox_enter(struct vyoma_spec *spec);

#endif
