/* SPDX-License-Identifier: MIT */
/* Talking to apps from a program that is not one. */
#ifndef VYOMA_CLIENT_H
#define VYOMA_CLIENT_H

#include <stddef.h>

/* Each takes a timeout in milliseconds, or -1 for none. */
int vyoma_send(const char *name, const char *text, int timeout_ms);
int vyoma_call(const char *name, const char *text, int timeout_ms, char **reply);

#endif
