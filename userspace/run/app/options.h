/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_OPTIONS_H
#define VYOMA_RUN_OPTIONS_H

#include "run/base/run.h"

/* Returns true, and fills in nothing, if the daemon has started us. */
bool options_parse(struct run *run, int argc, char **argv);
void options_need_name(const struct run *run);

#endif
