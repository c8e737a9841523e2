/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_KERNEL_H
#define VYOMAD_BASE_KERNEL_H

#include <stdbool.h>

/* Exits if the kernel lacks something that no app can safely run without. */
void kernel_require(void);

/* Tells of what else it lacks, once vyomad.cgroup is set up. */
void kernel_report(bool adopts_apps);

#endif
