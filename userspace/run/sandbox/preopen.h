/* SPDX-License-Identifier: MIT */
/* A WASI app's granted folders, each known by its index in the spec. */
#ifndef VYOMA_PREOPEN_H
#define VYOMA_PREOPEN_H

#include "lib/base/spec.h"

/* Root calls this before each instance. */
void preopen_prepare(const struct vyoma_spec *spec);

/* A loader then calls the first before it forks, and both processes the second after. */
void preopen_connect(void);
void preopen_keep_end(bool is_app);

/* The loader serves one request when this descriptor, which can be -1, polls readable. */
int preopen_fd(void);
void preopen_serve(void);

/* Opens a folder for the sandbox's checks, or exits. preopen_unpin() closes them all. */
int preopen_pin(size_t index);
void preopen_unpin(void);

/* Returns an O_PATH descriptor of what is at the folder's path now, or a negative errno. */
int preopen_open(size_t index);

#endif
