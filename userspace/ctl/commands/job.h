/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_COMMANDS_JOB_H
#define VYOMACTL_COMMANDS_JOB_H

#include "ctl/view/request.h"

/* Starts the app, and returns the status with which that instance has ended. */
int run_job(const struct request *req);

#endif
