// SPDX-License-Identifier: MIT
/* When the disk is given which job. There is one job at a time, and the loop never waits for it. */

#include <sqlite3.h>
#include <sys/param.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/spool/clock.h"
#include "link/spool/numbers.h"
#include "link/spool/queue.h"
#include "link/spool/values.h"

#define COMMIT_AFTER_MS 900 /* which leaves the disk the rest of a second */
#define COMMIT_EVERY_MS 1000
#define RETRY_MS 5000
#define STALL_MS 500

/* With so much in memory only: it is written early, its source is slowed, its oldest is dropped. */
#define SPILL_BYTES (128 * 1024)
#define BEHIND_BYTES (384 * 1024)
#define MEMORY_MAX (4 << 20)

static void schedule(void *data);

static struct job job;
static struct timer timer = { schedule };
static bool busy, closing, gave_up, failing, unsynced, is_behind;
static int64_t started_ms, committed_ms, load_after_ms, values_since = VYOMA_NEVER;
static size_t memory_max;
static struct spool_waiter *waiters, **waiters_end = &waiters;
static uint64_t commits;
static const char *cause;
static char detail[sizeof(job.detail)];
static void (*on_opened)(void), (*on_closed)(void), (*on_behind)(bool behind);

static void changed(void)
{
	timer_soon(&timer);
}

static void value_changed(void)
{
	values_since = MIN(values_since, loop_now());
	changed();
}

static void set_cause(void)
{
	const char *now = NULL;

	if (job.salvaged) {
		count("spools-damaged", 1);
		note("%s: it has been set aside", job.detail);
	}
	if (job.error == -EPROTO)
		now = "spool-newer";
	else if (job.error == -ENOSPC || (!job.error && (job.disk_full || job.still_full)))
		now = "disk-full";
	else if (job.error)
		now = "disk-error";
	else if (job.kind != JOB_COMMIT && (failing || !load_after_ms))
		return;
	if (now && now != cause)
		note("%s", job.detail);
	cause = now;
	if (!now || *job.detail)
		memcpy(detail, job.detail, sizeof(detail));
}

static void call_waiters(bool durable)
{
	while (waiters && waiters->commit <= commits) {
		struct spool_waiter *waiter = waiters;

		waiters = waiter->next;
		if (!waiters)
			waiters_end = &waiters;
		waiter->commit = 0;
		waiter->committed(waiter->data, durable);
	}
}

static void run_job(void *data)
{
	store_run(&job);
}

static void finish_job(void *data)
{
	bool synced = job.kind == JOB_COMMIT && job.sync, closed = job.closing;
	void (*opened)(void) = on_opened;

	set_cause();
	gave_up |= job.gave_up;
	if (job.kind == JOB_LOAD)
		load_after_ms = job.error ? loop_now() + COMMIT_EVERY_MS : 0;
	if (job.kind == JOB_COMMIT) {
		failing = job.error;
		numbers_saved(!failing);
		if (failing)
			values_unsave(&job);
	}
	if (job.is_new && job.kind != JOB_OPEN && (job.salvaged || !opened)) {
		values_unsave_all();
		numbers_unsave();
	}
	if (values_are_dirty())
		values_since = MIN(values_since, loop_now());
	queues_finish(&job);
	job_clear(&job);
	busy = false;
	on_opened = NULL;
	changed();
	if (opened)
		opened();
	if (synced)
		call_waiters(!failing);
	if (closed) {
		busy = true;
		on_closed();
	}
}

static void start_job(enum job_kind kind, void (*finish)(void *data))
{
	job.kind = kind;
	busy = true;
	started_ms = loop_now();
	loop_offload(run_job, finish, NULL);
}

static void start_commit(bool sync)
{
	job.sync = sync;
	job.closing = closing;
	numbers_save(&job);
	queues_save(&job);
	values_save(&job);
	values_since = VYOMA_NEVER;
	unsynced = !job.sync;
	if (job.sync) {
		committed_ms = loop_now();
		commits++;
	}
	start_job(JOB_COMMIT, finish_job);
}

static int64_t commit_due(void)
{
	int64_t since = MIN(queues_dirty_since(), values_since);

	if (unsynced || numbers_are_dirty())
		since = MIN(since, committed_ms);
	if (since == VYOMA_NEVER && !failing)
		return VYOMA_NEVER;
	if (waiters)
		return committed_ms + COMMIT_EVERY_MS;
	if (failing)
		return since == VYOMA_NEVER ? since : committed_ms + RETRY_MS;
	return MAX(since + COMMIT_AFTER_MS, committed_ms + COMMIT_EVERY_MS);
}

/* With no disk, or nothing for it to do, those who wait get their answer all the same. */
static void skip_commit(void)
{
	commits++;
	call_waiters(!gave_up);
	if (waiters)
		timer_set(&timer, loop_now() + (gave_up ? COMMIT_EVERY_MS : 0));
}

static void start_work(void)
{
	int64_t due = gave_up ? VYOMA_NEVER : commit_due();

	if (closing && gave_up) {
		busy = true;
		on_closed();
	} else if (closing || due <= loop_now()) {
		start_commit(true);
	} else if (!failing && queues_unsaved() >= SPILL_BYTES) {
		start_commit(false);
	} else if (loop_now() < load_after_ms) {
		timer_by(&timer, MIN(due, load_after_ms));
	} else if (!gave_up && queues_want_load(&job)) {
		start_job(JOB_LOAD, finish_job);
	} else if (due != VYOMA_NEVER) {
		timer_by(&timer, due);
	} else if (waiters) {
		skip_commit();
	}
}

static void schedule(void *data)
{
	bool behind;

	if (!busy)
		start_work();
	/* A disk that is only slow sets the pace for a moment. One that has stalled does not. */
	behind = busy && !failing && queues_unsaved() >= BEHIND_BYTES &&
		 loop_now() < started_ms + STALL_MS;
	if (behind)
		timer_by(&timer, started_ms + STALL_MS);
	else if (failing || busy)
		queues_shed(memory_max, failing ? cause : "disk-stalled");
	if (behind != is_behind && on_behind)
		on_behind(behind);
	is_behind = behind;
}

static void date_known(void)
{
	struct spool_state state;

	queues_state(&state);
	if (state.records)
		clock_save();
	status_changed();
}

static void finish_open(void *data)
{
	const struct stored_entry *entry;
	void (*opened)(void) = on_opened;

	set_cause();
	gave_up = job.gave_up;
	failing = job.error;
	count_drop("damaged", job.lost);
	if (failing)
		job_clear(&job);
	LIST_EACH(entry, &job.entries)
		values_restore(entry);
	queues_start(&job, changed);
	job_clear(&job);
	date_known();
	busy = false;
	if (!failing) {
		start_commit(true);
		return;
	}
	on_opened = NULL;
	opened();
}

void spool_open(const char *folder, uint64_t limit, void (*opened)(void))
{
	sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
	memory_max = MAX(MIN(limit, MEMORY_MAX), 2 * BEHIND_BYTES);
	on_opened = opened;
	store_configure(folder, limit);
	values_start(value_changed);
	clock_start(date_known);
	start_job(JOB_OPEN, finish_open);
}

void spool_close(void (*closed)(void))
{
	on_closed = closed;
	closing = true;
	changed();
}

void spool_on_behind(void (*behind)(bool behind))
{
	on_behind = behind;
}

void spool_after_commit(struct spool_waiter *waiter)
{
	if (waiter->commit)
		return;
	waiter->commit = commits + 1;
	waiter->next = NULL;
	*waiters_end = waiter;
	waiters_end = &waiter->next;
	if (gave_up)
		timer_by(&timer, loop_now() + COMMIT_EVERY_MS);
	else
		changed();
}

void spool_state(struct spool_state *state)
{
	queues_state(state);
	state->cause = cause;
	state->detail = detail;
}
