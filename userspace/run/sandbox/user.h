/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_USER_H
#define VYOMA_RUN_USER_H

#include "lib/base/spec.h"

/* Becomes the app's user, with no privilege but that of binding a low port that it is granted. */
void user_enter(const struct vyoma_spec *spec, const gid_t *groups, size_t group_count);

/*
 * For the loader: sets its effective ids, and with 0 sets them back. The peers of a Unix socket
 * are told who has made it listen, or made a pair, and must not take the app for root.
 */
void user_act_as(uid_t user);

#endif
