// SPDX-License-Identifier: MIT

#include <sys/sysmacros.h>

#include "run/device/sysfs.h"

char *sysfs_path(dev_t device, const char *file)
{
	return vyoma_format("/sys/dev/char/%u:%u/%s", major(device), minor(device), file);
}

char *sysfs_target(dev_t device, const char *link)
{
	__cleanup(freep) char *path = sysfs_path(device, link);
	__cleanup(freep) char *target = realpath(path, NULL);

	return target ? vyoma_need(strdup(basename(target))) : NULL;
}

bool sysfs_leads_to(dev_t device, const char *link, const char *name)
{
	__cleanup(freep) char *target = sysfs_target(device, link);

	return target && !strcmp(target, name);
}
