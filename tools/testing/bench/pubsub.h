/* SPDX-License-Identifier: MIT */
/* A client of one carrier of topics. A process is one client, and it checks every line it gets. */
#ifndef VYOMA_BENCH_PUBSUB_H
#define VYOMA_BENCH_PUBSUB_H

#include "lib/base/util.h"

/* Every topic is as long as this one. */
#define SAMPLE_TOPIC "meter/000/0"
#define TOPIC_LEN (sizeof(SAMPLE_TOPIC) - 1)

struct pubsub {
	char separator; /* of a topic's levels */
	char wildcard; /* for one level */

	/* Returns once the subscriptions hold. The publisher has no patterns. */
	void (*open)(const char *address, unsigned int number,
		     const struct vyoma_strings *patterns);

	/* Line @n matches pattern @n modulo their count, and no other. */
	void (*publish)(const char *topic, unsigned int n);
	void (*flush)(void); /* ends a burst; NULL if each line leaves at once */
	void (*receive)(const char *topic, unsigned int n);
};

extern const struct pubsub pubsub_vyoma, pubsub_batched, pubsub_mqtt, pubsub_nats;

#endif
