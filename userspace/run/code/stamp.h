/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_STAMP_H
#define VYOMA_STAMP_H

#include "lib/base/spec.h"

/*
 * A number that changes whenever an app's code does, or any file of its package. It reads no
 * file. It is 0 if a file is so new that a further change could leave the same times.
 */
uint64_t stamp_of(const struct vyoma_spec *spec);

#endif
