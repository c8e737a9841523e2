/* SPDX-License-Identifier: MIT */
/* A native app's Unix sockets, which the loader makes and the module confines. */
#ifndef VYOMA_RUN_UNIX_H
#define VYOMA_RUN_UNIX_H

#include "lib/base/spec.h"

/* Returns 0, or a negative errno. @control is an endpoint that is not sealed. */
int unix_confine(int control, int socket, uid_t owner);

/* It polls readable when one of them has failed to reach an address. It can be -1. */
int unix_reports_fd(void);
void unix_explain_failures(const struct vyoma_spec *spec);
void unix_forget_failures(void);

#endif
