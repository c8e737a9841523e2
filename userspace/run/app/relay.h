/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_RELAY_H
#define VYOMA_RUN_RELAY_H

#include "lib/base/util.h"

/*
 * Serves the callers of the app @name on these sockets, until the runner hangs up on its channel.
 * It then finishes the requests that it has begun, and returns.
 */
void relay_serve(const char *name, const int *listeners, size_t count, int runner);

#endif
