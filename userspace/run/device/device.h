/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_DEVICE_H
#define VYOMA_RUN_DEVICE_H

#include "run/base/run.h"

/*
 * Joins the device to the endpoint of the next instance, and opens it the first time. A failure
 * is noted in the log. For an app that is no driver, these do nothing.
 */
int device_attach(const struct run *run);
bool device_is_open(void);

/* It polls POLLHUP once the device has gone. */
int device_hangup_fd(void);

/* For a runner that is about to exit; or, unless that is @for_good, to be replaced. */
void device_close(bool for_good);

#endif
