/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_REPLY_H
#define VYOMAD_BASE_REPLY_H

#include <linux/vyoma_supcmd.h>

#include "lib/base/util.h"

/* The result of an operation that has begun and not finished. The caller checks again later. */
#define NOT_YET 1

void reply_bytes(uint64_t id, enum vyoma_verdict verdict, const void *body, size_t len);
void reply_text(uint64_t id, enum vyoma_verdict verdict, const char *text);
void reply_result(uint64_t id, int err, const char *body);

#endif
