/* SPDX-License-Identifier: MIT */
/* An app's mount namespace, which its loader steps in and out of. */
#ifndef VYOMA_NAMESPACE_H
#define VYOMA_NAMESPACE_H

#include "lib/base/spec.h"
#include "run/view/mounts.h"

/* A node of the broker that the app may open, which gives it the endpoint that it has already. */
#define NAMESPACE_STDIO "/dev/.stdio"

/* It has an empty root, the app's own /dev, /proc, /run and /tmp, and nothing of the host. */
int namespace_create(const struct vyoma_spec *spec, const struct mounts *host);

/* Removes the app's files from /tmp and /dev/shm, and gives it its device's node afresh. */
int namespace_reset(const struct vyoma_spec *spec);

/* These move the calling thread, which must share its root with no other, to the root of each. */
void namespace_use_view(void);
void namespace_use_host(void);

/*
 * Each opens a real path with O_PATH, from either namespace. They follow no link, since an app
 * can put one anywhere in a writable folder.
 */
int namespace_open_view(const char *path);
int namespace_open_host(const char *path);

/* Returns a new file system that is mounted nowhere yet, or -1. */
int namespace_new_tmpfs(mode_t mode);

#endif
