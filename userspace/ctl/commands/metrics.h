/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_COMMANDS_METRICS_H
#define VYOMACTL_COMMANDS_METRICS_H

#include "ctl/view/request.h"

int ctl_metrics(const struct request *req);

#endif
