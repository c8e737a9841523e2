/* SPDX-License-Identifier: MIT */
/* What the sandbox has refused an instance, for its log: the first of each kind, and the remedy. */
#ifndef VYOMA_RUN_REFUSAL_H
#define VYOMA_RUN_REFUSAL_H

#include "lib/base/util.h"

/* Forgets what the last instance was refused. @tell gets each new sentence. */
void refusals_begin(void (*tell)(const char *sentence));

/* @what continues "refused to". @grant continues "add", or is NULL if nothing allows it. */
__printf(2, 3) void refusal_note(const char *grant, const char *what, ...);

#endif
