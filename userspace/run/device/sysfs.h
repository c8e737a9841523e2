/* SPDX-License-Identifier: MIT */
/* What sysfs says of a character device. Asking does not open the node. */
#ifndef VYOMA_RUN_SYSFS_H
#define VYOMA_RUN_SYSFS_H

#include <sys/types.h>

#include "lib/base/util.h"

/* Returns the path of @file in the device's folder, to be freed. */
char *sysfs_path(dev_t device, const char *file);

/* Returns the name of the folder that @link leads to, to be freed; or NULL. */
char *sysfs_target(dev_t device, const char *link);
bool sysfs_leads_to(dev_t device, const char *link, const char *name);

#endif
