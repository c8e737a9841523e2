// SPDX-License-Identifier: MIT
/*
 * To forget a position does no harm once its sender has had the ack, since each message says where
 * to begin. So strangers can push out only what has long been at rest.
 */

#include <sys/queue.h>

#include "link/base/counters.h"
#include "link/lines/position.h"
#include "link/lines/table.h"
#include "link/spool/spool.h"

#define POSITIONS_MAX 16384

/* It is set for as long as the positions on the disk may be behind. */
#define OPEN_KEY "receiving"

struct saved {
	TAILQ_ENTRY(saved) link;
	char key[];
};

static struct table keys = { by_name };
static TAILQ_HEAD(, saved) by_age = TAILQ_HEAD_INITIALIZER(by_age);

static void touch(const char *key, const char *value)
{
	char *found = table_find(&keys, key);
	struct saved *saved;

	if (found) {
		saved = (struct saved *)(found - offsetof(struct saved, key));
		TAILQ_REMOVE(&by_age, saved, link);
	} else {
		saved = vyoma_need(malloc(sizeof(*saved) + strlen(key) + 1));
		stpcpy(saved->key, key);
		table_add(&keys, saved->key);
	}
	TAILQ_INSERT_TAIL(&by_age, saved, link);
}

void positions_start(bool expects_lines)
{
	if (spool_get(OPEN_KEY)) {
		count("unclean-ends", 1);
		note("the last link did not end in good order: lines that other boxes sent in its last second may come twice");
	}
	spool_set(OPEN_KEY, expects_lines ? "1" : NULL);
	spool_each_key(POSITION_PREFIX, touch);
}

void positions_stop(void)
{
	spool_set(OPEN_KEY, NULL);
}

void position_key(char key[POSITION_KEY_SIZE], const char *stream, const char *box)
{
	stpcpy(stpcpy(stpcpy(stpcpy(key, POSITION_PREFIX), box), " "), stream);
}

struct position position_load(const char *key)
{
	const char *at = spool_get(key) ?: "", *end = at + strlen(at) + 1;
	__u64 series, seq;

	at = vyoma_boxmsg_get_number(&series, at, end, ' ');
	if (!vyoma_boxmsg_get_number(&seq, at, end, '\0'))
		return (struct position){ 0 };
	return (struct position){ series, seq };
}

void position_save(const char *key, struct position position)
{
	char value[2 * sizeof("18446744073709551615")];
	struct saved *oldest;

	vyoma_boxmsg_put_number(vyoma_boxmsg_put_number(value, position.series), position.seq)[-1] =
		'\0';
	if (!spool_get(OPEN_KEY))
		spool_set(OPEN_KEY, "1");
	spool_set(key, value);
	touch(key, value);
	if (keys.count <= POSITIONS_MAX)
		return;
	oldest = TAILQ_FIRST(&by_age);
	spool_set(oldest->key, NULL);
	TAILQ_REMOVE(&by_age, oldest, link);
	table_remove(&keys, oldest->key);
	free(oldest);
}
