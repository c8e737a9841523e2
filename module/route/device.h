/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_DEVICE_H
#define VYOMA_ROUTE_DEVICE_H

#include "core/endpoint.h"

/* What events and statuses call the device's end. No app can have the name. */
#define VYOMA_DEVICE_NAME "device"

int vyoma_device_speaks(struct vyoma_endpoint *end, const struct vyoma_message *message);
void vyoma_device_refuses(struct vyoma_endpoint *end);
int vyoma_device_attach(struct vyoma_endpoint *end, struct vyoma_app *app);

#endif
