/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_ADAPTER_H
#define VYOMA_RUN_ADAPTER_H

#include <sys/types.h>

#include "lib/base/spec.h"

/* Fails if @tty is a USB port whose kernel driver would accept a setting and not apply it. */
int adapter_check(dev_t tty, const struct vyoma_link *link);

#endif
