/* SPDX-License-Identifier: MIT */
/* The runner's part in a row's callers: it keeps their sockets, and a relay to serve those. */
#ifndef VYOMA_RUN_CALLERS_H
#define VYOMA_RUN_CALLERS_H

#include "run/app/logger.h"
#include "run/base/run.h"

/* Lets in the groups of the spec, and no others. A failure is logged, and keeps no app down. */
void callers_update(const struct run *run, struct logger *logger);

/* This hangs up if the relay dies, and callers_update() then starts another. -1 for no relay. */
int callers_relay_fd(void);

/* Unless it is @for_good, the sockets' files stay, so that callers wait for the next runner. */
void callers_close(const struct vyoma_spec *spec, bool for_good);

#endif
