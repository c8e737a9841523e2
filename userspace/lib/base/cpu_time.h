/* SPDX-License-Identifier: MIT */
/* The CPU time of all the cgroups that have had one path, since the box booted. */
#ifndef VYOMA_CPU_TIME_H
#define VYOMA_CPU_TIME_H

#include "lib/base/util.h"

/* For the daemon, just before each attempt to remove the cgroup. */
void vyoma_cpu_time_save(const char *cgroup);

/* In microseconds. The cgroup need not be there. */
uint64_t vyoma_cpu_time(const char *cgroup);

#endif
