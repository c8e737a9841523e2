/* SPDX-License-Identifier: MIT */
/* A process's one connection to nats-server. Any failure ends the process. */
#ifndef VYOMA_BENCH_NATS_H
#define VYOMA_BENCH_NATS_H

#include <nats/nats.h>

void nats_check(natsStatus status);
natsConnection *nats_connect(const char *url);

/* Sends all that has been published. */
void nats_send(void);

/* Returns once the server has all the subscriptions so far. */
void nats_settle(void);

/* Returns NULL as the reply to a request that nobody has subscribed to. */
natsMsg *nats_next(natsSubscription *subscription);

#endif
