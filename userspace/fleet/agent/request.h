/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_REQUEST_H
#define VYOMA_FLEET_REQUEST_H

#include <linux/vyoma_fleet.h>

/* Checks what the link asks for, does what passes, and gives the link a verdict. */
void request_serve(const struct vyoma_fleet_request *request);

#endif
