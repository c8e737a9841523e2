/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_LINK_H
#define VYOMA_FILE_LINK_H

#include "core/endpoint.h"

bool vyoma_link_flags_valid(const struct vyoma_name *name, u32 flags);
long vyoma_ioctl_inbound(struct file *file, struct vyoma_inbound __user *arg);

#endif
