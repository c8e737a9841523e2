/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_COMMANDS_TOPICS_H
#define VYOMACTL_COMMANDS_TOPICS_H

#include "ctl/view/request.h"

int ctl_pub(const struct request *req);
int ctl_sub(const struct request *req);
int ctl_topics(const struct request *req);

#endif
