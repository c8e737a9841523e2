// SPDX-License-Identifier: MIT
/*
 * Who talks to whom, from the kernel's copies of messages.
 *
 * While anyone listens, each sender pays for a copy of each line, even if it is then lost.
 * So a round takes only its share, and closes the socket until the next. The kernel still
 * counts all that each app sends, and the sample says how to divide that among the targets.
 */

#include <poll.h>

#include "ctl/view/apps.h"
#include "ctl/view/request.h"
#include "ctl/view/traffic.h"

#define ROUND_COPIES 1000
#define COPY_BYTES 1024 /* a longer line counts as several */
#define PAIRS_MAX 4096

static int subscribe(struct traffic *traffic)
{
	return vyoma_watch_new(&traffic->watch, VYOMA_WATCH_MESSAGES);
}

void traffic_start(struct traffic *traffic)
{
	traffic->pairs = vyoma_need(calloc(PAIRS_MAX + ROUND_COPIES, sizeof(struct pair)));
	must(subscribe(traffic));
}

void traffic_clear(struct traffic *traffic)
{
	vyoma_watch_free(traffic->watch);
	free(traffic->pairs);
	*traffic = (struct traffic){};
}

void traffic_hush(struct traffic *traffic)
{
	vyoma_watch_free(traffic->watch);
	traffic->watch = NULL;
	traffic->spent = ROUND_COPIES;
	traffic->missed = true;
}

/* Each run of a tool has a new name, and here those of one box are all one. */
static void copy_name(char *out, const char *name)
{
	bool tool = VYOMA_STARTS(name, strlen(name), VYOMA_TOOL_PUBLISHER);

	snprintf(out, VYOMA_NAME_SIZE, "%.*s%s", tool ? (int)strcspn(name, "/") : VYOMA_NAME_MAX,
		 name, tool ? strchrnul(name, '@') : "");
}

static void drain(struct traffic *traffic)
{
	struct vyoma_seen seen;
	int error;

	while (traffic->watch &&
	       (error = vyoma_watch_next(traffic->watch, &seen, 0)) != -ETIMEDOUT) {
		if (error || traffic->spent >= ROUND_COPIES) {
			traffic_hush(traffic);
			return;
		}
		traffic->spent += 1 + seen.len / COPY_BYTES;
		/* No app has sent the news of a call's failure. */
		if (seen.step == VYOMA_STEP_FAILURE)
			continue;
		if (seen.type == VYOMA_SEEN_MESSAGE) {
			struct pair *pair = &traffic->pairs[traffic->count + traffic->heard++];

			*pair = (struct pair){ .lines = 1, .heard_ms = vyoma_now_ms() };
			copy_name(pair->from, seen.name);
			copy_name(pair->to, seen.to);
		} else {
			traffic->missed = true;
		}
	}
}

int traffic_listen(struct traffic *traffic, int fd, int64_t deadline)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN }, { .events = POLLIN } };
	int ready;

	/* Not before now, or senders would pay for as long as the screen takes to draw. */
	if (!traffic->watch && !traffic->spent) {
		traffic->missed = true;
		if (subscribe(traffic))
			traffic_hush(traffic);
	}
	do {
		fds[1].fd = traffic->watch ? vyoma_watch_fd(traffic->watch) : -1;
		ready = poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(deadline));
		drain(traffic);
	} while (ready > 0 && !fds[0].revents && vyoma_ms_until(deadline));
	return fds[0].revents;
}

static int by_names(const void *a, const void *b)
{
	const struct pair *x = a, *y = b;

	return strcmp(x->from, y->from) ?: strcmp(x->to, y->to);
}

/* Those of this round stay in the order of their names while their rates are the same. */
static int by_interest(const void *a, const void *b)
{
	const struct pair *x = a, *y = b;

	if (x->lines != y->lines)
		return x->lines < y->lines ? 1 : -1;
	if (!x->lines && x->heard_ms != y->heard_ms)
		return x->heard_ms < y->heard_ms ? 1 : -1;
	return by_names(x, y);
}

/* Adds the round's copies to the pairs, and leaves those sorted by name. */
static void merge(struct traffic *traffic)
{
	size_t all = traffic->count + traffic->heard;
	struct pair *pairs = traffic->pairs, *last = NULL;

	for (size_t i = 0; i < traffic->count; i++)
		pairs[i].lines = 0;
	qsort(pairs, all, sizeof(*pairs), by_names);
	traffic->count = 0;
	for (const struct pair *pair = pairs; pair < pairs + all; pair++) {
		if (!last || by_names(last, pair)) {
			last = memmove(&pairs[traffic->count++], pair, sizeof(*pair));
			continue;
		}
		last->lines += pair->lines;
		last->total += pair->total;
		if (pair->heard_ms > last->heard_ms)
			last->heard_ms = pair->heard_ms;
	}
}

static void estimate(struct traffic *traffic, const struct apps *apps)
{
	struct pair *first = traffic->pairs, *end = first + traffic->count, *next;

	for (; first < end; first = next) {
		const struct app *sender = apps_find(apps, first->from);
		uint64_t heard = 0;

		for (next = first; next < end && !strcmp(next->from, first->from); next++)
			heard += next->lines;
		if (!sender || !heard || sender->lines_passed <= heard)
			continue;
		for (struct pair *pair = first; pair < next; pair++)
			pair->lines = pair->lines * sender->lines_passed / heard;
	}
}

void traffic_tally(struct traffic *traffic, const struct apps *apps)
{
	drain(traffic);
	merge(traffic);
	if (traffic->missed)
		estimate(traffic, apps);
	for (size_t i = 0; i < traffic->count; i++)
		traffic->pairs[i].total += traffic->pairs[i].lines;
	qsort(traffic->pairs, traffic->count, sizeof(struct pair), by_interest);

	traffic->sampled = traffic->missed || traffic->count > PAIRS_MAX;
	if (traffic->count > PAIRS_MAX)
		traffic->count = PAIRS_MAX;
	traffic->heard = traffic->spent = 0;
	traffic->missed = false;
}
