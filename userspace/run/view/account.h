/* SPDX-License-Identifier: MIT */
/* The name of a native app's user and group, which exists only in its own view. */
#ifndef VYOMA_ACCOUNT_H
#define VYOMA_ACCOUNT_H

#include "lib/base/spec.h"

static inline const char *account_home(const struct vyoma_spec *spec)
{
	return spec->filesystem ? "/data" : "/tmp";
}

/* Each returns the host's file at @path with a line for the app, to be freed; or NULL. */
char *account_passwd(const struct vyoma_spec *spec, const char *path);
char *account_group(const struct vyoma_spec *spec, const char *path);

#endif
