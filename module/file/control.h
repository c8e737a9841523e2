/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_CONTROL_H
#define VYOMA_FILE_CONTROL_H

#include "core/endpoint.h"

long vyoma_control_ioctl(struct vyoma_endpoint *ep, unsigned int cmd, void __user *arg);

#endif
