/* SPDX-License-Identifier: MIT */
/* How long a serial port holds the bytes that it has received, which looks like a pause. */
#ifndef VYOMA_RUN_LATENCY_H
#define VYOMA_RUN_LATENCY_H

#include <sys/types.h>

#include "lib/base/util.h"

/* In microseconds, as far as Linux tells it. One character takes @character_us. */
long latency_us(dev_t tty, long character_us);

/* Makes it as short as the port allows, until it is restored. */
void latency_shorten(dev_t tty, long character_us);
void latency_restore(void);

#endif
