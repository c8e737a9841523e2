/* SPDX-License-Identifier: MIT */
/* Topic lines on their way to the broker. */
#ifndef VYOMA_LINK_UP_H
#define VYOMA_LINK_UP_H

#include "lib/base/util.h"

void up_start(void);

/* Takes "TOPIC:TEXT". */
void up_add(const char *line, size_t len);

/* Sends no more. */
void up_stop(void);

/* A sentence, while the oldest line waits because the broker refuses it. Else NULL. */
const char *up_refusal(void);

#endif
