/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_MANAGED_H
#define VYOMA_RUN_MANAGED_H

#include "run/base/run.h"

/* Serves the daemon, whose channel is stdin. Returns the exit status. */
int managed_run(struct run *run);

#endif
