// SPDX-License-Identifier: MIT
/*
 * One publisher and its subscribers, each a process. The publisher sends a burst, which may be
 * one line, and waits until every subscriber has checked all of it. The size of a burst
 * divides WARM_UP.
 */

#include "bench.h"
#include "pubsub.h"

#define TOPICS_PER_PATTERN 10

static char (*topics)[TOPIC_LEN + 1];
static unsigned int topic_count;

static void spell(char *topic, const struct pubsub *pubsub, unsigned int meter, int last)
{
	snprintf(topic, TOPIC_LEN + 1, "meter%c%03u%c%c", pubsub->separator, meter % 1000,
		 pubsub->separator, last);
}

/* Each topic matches one pattern, and another than the topic before it does. */
static void name_topics(const struct work *work, const struct pubsub *pubsub,
			struct vyoma_strings *patterns)
{
	unsigned int meters = work->patterns ?: 1;
	char pattern[TOPIC_LEN + 1];

	topic_count = work->patterns ? work->patterns * TOPICS_PER_PATTERN : 1;
	topics = vyoma_need(reallocarray(topics, topic_count, sizeof(*topics)));
	for (unsigned int i = 0; i < topic_count; i++)
		spell(topics[i], pubsub, i % meters, '0' + (int)(i / meters));
	for (unsigned int i = 0; i < meters; i++) {
		spell(pattern, pubsub, i, work->patterns ? pubsub->wildcard : '0');
		vyoma_strings_add(patterns, pattern);
	}
}

static void subscribe(const struct work *work, const struct pubsub *pubsub)
{
	tally_check_in();
	for (unsigned int n = 0; n < WARM_UP + work->count; n += work->size) {
		for (unsigned int i = n; i < n + work->size; i++)
			pubsub->receive(topics[i % topic_count], i);
		tally_check_in();
	}
}

static double publish(const struct work *work, const struct pubsub *pubsub)
{
	long long start = 0;

	tally_wait();
	for (unsigned int n = 0; n < WARM_UP + work->count; n += work->size) {
		if (n == WARM_UP)
			start = now();
		for (unsigned int i = n; i < n + work->size; i++)
			pubsub->publish(topics[i % topic_count], i);
		if (pubsub->flush)
			pubsub->flush();
		tally_wait();
	}
	return (double)(now() - start) / work->count;
}

/* The cost of one line reaching all the subscribers. */
struct cost fan_out(const struct work *work, const struct contender *who)
{
	__cleanup(freep) pid_t *subscribers = vyoma_need(calloc(work->subscribers, sizeof(pid_t)));
	__cleanup(vyoma_strings_clear) struct vyoma_strings patterns = {};
	const struct pubsub *pubsub = who->pubsub;
	struct server server;
	int report[2];

	server_start(&server, who->carrier);
	name_topics(work, pubsub, &patterns);
	tally_reset(work->subscribers);
	for (unsigned int i = 0; i < work->subscribers; i++) {
		subscribers[i] = child();
		if (subscribers[i])
			continue;
		pubsub->open(server.address, i + 1, &patterns);
		subscribe(work, pubsub);
		/* Or its exit would be part of the figure. */
		pause();
		_exit(1);
	}
	make_pipe(report, 0);
	if (!child()) {
		pubsub->open(server.address, 0, &(struct vyoma_strings){});
		dprintf(report[1], "%.0f 0\n", publish(work, pubsub));
		_exit(0);
	}
	close(report[1]);
	/* The first to end is the publisher, or a subscriber that got a wrong line. */
	reap(1);
	for (unsigned int i = 0; i < work->subscribers; i++)
		end(subscribers[i]);
	server_stop(&server);
	return read_cost(report[0]);
}
