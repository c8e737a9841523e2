/* SPDX-License-Identifier: MIT */
/* For broker.c: the publications that the broker has yet to acknowledge. */
#ifndef VYOMA_LINK_FLIGHT_H
#define VYOMA_LINK_FLIGHT_H

#include <mosquitto.h>

#include "link/broker/broker.h"

/* Takes the broker's limits. */
void flight_reset(uint16_t receive_maximum, uint32_t packet_maximum);

int flight_publish(struct mosquitto *client, const char *prefix,
		   const struct broker_publication *publication);
void flight_acknowledged(int mid, int reason);
bool flight_is_empty(void);
bool flight_has_room(void);

/* The connection has ended. With a @reason, that was for the oldest publication. */
void flight_abandon(int reason);

#endif
