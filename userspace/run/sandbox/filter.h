/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_FILTER_H
#define VYOMA_RUN_FILTER_H

#include "lib/base/spec.h"

/* What the first has built serves the second, in any number of children. */
void filter_build(const struct vyoma_spec *spec);
void filter_enter(const struct vyoma_spec *spec);

#endif
