/* SPDX-License-Identifier: MIT */
/* Topics that come down from the broker. */
#ifndef VYOMA_LINK_DOWN_H
#define VYOMA_LINK_DOWN_H

#include "lib/base/util.h"

void down_start(const struct vyoma_strings *patterns);

#endif
