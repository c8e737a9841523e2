/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_USER_H
#define VYOMA_RUN_USER_H

#include "lib/base/spec.h"

/* Becomes the app's user, with no privilege but that of binding a low port that it is granted. */
void user_enter(const struct vyoma_spec *spec, const gid_t *groups, size_t group_count);

#endif
