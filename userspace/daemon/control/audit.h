/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_AUDIT_H
#define VYOMAD_CONTROL_AUDIT_H

#include "lib/base/util.h"

int audit_set(bool on);
int audit_fd(int64_t *next);
bool audit_read(void);

#endif
