/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_STANDALONE_H
#define VYOMA_RUN_STANDALONE_H

#include "lib/base/spec.h"

/* Refuses a native app, and chooses a cache that our user can write. */
void standalone_prepare(const struct vyoma_spec *spec);

/* Returns a new, empty folder, which is removed when we end, however that is. */
char *standalone_make_data(void);

/* Waits until that folder, if there is one, has gone. */
void standalone_finish(void);

#endif
