// SPDX-License-Identifier: MIT

#include <inttypes.h>
#include <sys/param.h>

#include "link/spool/numbers.h"
#include "link/spool/salvage.h"
#include "link/spool/spool.h"

#define KEY "numbers"
#define BLOCK UINT64_C(10000000)
#define FORMAT "%" PRIx64 " %" PRIu64 " %" PRIu64

static uint64_t series, lowest;
static uint64_t limit, saving; /* what the disk is to say, and what is on its way there */
static uint64_t safe; /* no start can give a number up to this again, in this series */
static bool dirty;

static uint64_t limit_for(uint64_t seq)
{
	return (seq + BLOCK / 2) / BLOCK * BLOCK + BLOCK;
}

static void new_series(void)
{
	/* 48 bits, of which the first is set, so that every series has twelve digits. */
	series = (uint64_t)(arc4random() | 1U << 31) << 16 | arc4random_uniform(1 << 16);
	safe = limit;
}

bool numbers_start(const struct job *open, uint64_t highest, bool may_go_on)
{
	const struct stored_entry *entry;
	bool known = false, clean = false, goes_on;

	LIST_EACH(entry, &open->entries) {
		if (!strcmp(entry->key, KEY))
			known = sscanf(entry->value, FORMAT, &series, &lowest, &limit) == 3 &&
				lowest && lowest <= limit && !(limit >> (SEQ_BITS - 1));
		clean |= !strcmp(entry->key, CLEAN_KEY);
	}
	goes_on = known && clean && may_go_on;
	if (!goes_on)
		lowest = MAX(known ? limit : 0, roundup(highest, BLOCK)) + 1;
	limit = limit_for(MAX(lowest, highest));
	dirty = true;
	if (!known || open->salvaged)
		new_series();
	return goes_on;
}

uint64_t numbers_floor(void)
{
	return lowest;
}

uint64_t spool_series(void)
{
	return series;
}

void numbers_use(uint64_t seq)
{
	if (seq + BLOCK / 4 > limit) {
		limit = limit_for(seq);
		dirty = true;
	}
	if (seq > safe) {
		new_series();
		dirty = true;
	}
}

bool numbers_are_dirty(void)
{
	return dirty;
}

static void add_entry(struct buffer *list, const char *key, char *value)
{
	struct stored_entry entry = { vyoma_need(strdup(key)), value };

	LIST_ADD(list, entry);
}

void numbers_save(struct job *job)
{
	saving = 0;
	/* A clean end is the last thing to be written, and any other news the first. */
	if (job->closing)
		add_entry(&job->entries, CLEAN_KEY, vyoma_need(strdup("")));
	if (!dirty)
		return;
	add_entry(&job->own_entries, CLEAN_KEY, NULL);
	add_entry(&job->own_entries, KEY, vyoma_format(FORMAT, series, lowest, limit));
	/* It must not be in the log alone, whose damaged end SQLite would leave out unasked. */
	job->sync = true;
	job->checkpoint = !job->closing;
	saving = limit;
	dirty = false;
}

void numbers_saved(bool durable)
{
	if (saving && durable)
		safe = MAX(safe, saving);
	dirty |= saving && !durable;
	/* Others may ask for the series before the first record has a number. */
	if (!safe)
		new_series();
}

void numbers_unsave(void)
{
	dirty = true;
}
