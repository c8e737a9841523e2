// SPDX-License-Identifier: MIT
/*
 * A write to a frozen or hung disk cannot be interrupted. So one thread does all of a process's
 * writing to logs, and nobody waits for a write that has lasted longer than STALL_MS.
 */

#include <pthread.h>
#include <time.h>

#include "lib/base/log_gap.h"
#include "lib/base/log_queue.h"
#include "lib/base/log_syslog.h"

#define QUEUE_MAX (1 << 20)

/* Half of the shortest watchdog, since the app may be waiting for us. */
#define STALL_MS 500

static struct {
	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t work, progress;
	struct vyoma_log_batch *first, *last; /* the first stays while it is written */
	size_t bytes;
	uint64_t added, written;
	int64_t first_since;
	bool started;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER };

static size_t size_of(const struct vyoma_log_batch *batch)
{
	return sizeof(*batch) + batch->len;
}

static void *write_batches(void *unused)
{
	/* Stuck on a disk, it must not keep the process's other files open after an exit. */
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
	pthread_mutex_lock(&queue.lock);
	for (;;) {
		struct vyoma_log_batch *batch;

		while (!(batch = queue.first))
			pthread_cond_wait(&queue.work, &queue.lock);
		pthread_mutex_unlock(&queue.lock);
		batch->file->in_gap |= batch->after_gap;
		vyoma_log_file_write(batch->file, batch->text, batch->len, batch->lines);

		pthread_mutex_lock(&queue.lock);
		batch->lines = 0;
		if (batch->is_last) {
			pthread_mutex_unlock(&queue.lock);
			vyoma_log_file_free(batch->file);
			pthread_mutex_lock(&queue.lock);
		}
		queue.first = batch->next;
		queue.first_since = vyoma_now_ms();
		queue.bytes -= size_of(batch);
		queue.written++;
		free(batch);
		pthread_cond_broadcast(&queue.progress);
	}
	return NULL;
}

/* Waits for the writer to get on. Returns false if it has stalled. */
static bool await_progress(void)
{
	int64_t left_ms = vyoma_ms_until(queue.first_since + STALL_MS);
	struct timespec until;

	if (!left_ms)
		return false;
	clock_gettime(CLOCK_MONOTONIC, &until);
	left_ms += until.tv_nsec / 1000000;
	until = (struct timespec){ until.tv_sec + left_ms / 1000, left_ms % 1000 * 1000000 };
	pthread_cond_clockwait(&queue.progress, &queue.lock, CLOCK_MONOTONIC, &until);
	return true;
}

bool vyoma_log_queue_room(bool wait)
{
	bool room;

	pthread_mutex_lock(&queue.lock);
	while (!(room = queue.bytes < QUEUE_MAX) && wait && await_progress())
		;
	pthread_mutex_unlock(&queue.lock);
	return room;
}

void vyoma_log_queue_add(struct vyoma_log_batch *batch)
{
	pthread_mutex_lock(&queue.lock);
	if (!queue.started)
		vyoma_thread_start(write_batches, NULL);
	queue.started = true;
	if (queue.first) {
		queue.last->next = batch;
	} else {
		queue.first = batch;
		queue.first_since = vyoma_now_ms();
	}
	queue.last = batch;
	queue.bytes += size_of(batch);
	queue.added++;
	pthread_mutex_unlock(&queue.lock);
	pthread_cond_signal(&queue.work);
}

void vyoma_log_queue_lose(const struct vyoma_log_file *file, unsigned long lines)
{
	if (!lines)
		return;
	vyoma_set_error("its disk does not answer");
	vyoma_gap_add(file->path, lines);
}

size_t vyoma_log_backlog(void)
{
	size_t bytes;

	pthread_mutex_lock(&queue.lock);
	bytes = queue.bytes;
	pthread_mutex_unlock(&queue.lock);
	return bytes;
}

bool vyoma_log_sync_until(int64_t deadline)
{
	bool moves = true;

	pthread_mutex_lock(&queue.lock);
	for (uint64_t added = queue.added; moves && queue.written < added;)
		moves = vyoma_ms_until(deadline) && await_progress();
	pthread_mutex_unlock(&queue.lock);
	return moves;
}

bool vyoma_log_sync(void)
{
	return vyoma_log_sync_until(VYOMA_NEVER);
}

/* It keeps the lock, so that the writer starts on nothing that has been counted as lost. */
bool vyoma_log_finish(void)
{
	int64_t deadline = vyoma_deadline(VYOMA_LOG_FINISH_MS);

	while (!vyoma_log_sync() && vyoma_ms_until(deadline))
		usleep(10000);
	vyoma_syslog_finish(deadline);
	pthread_mutex_lock(&queue.lock);
	for (const struct vyoma_log_batch *batch = queue.first; batch; batch = batch->next)
		vyoma_log_queue_lose(batch->file, batch->lines);
	return !queue.first;
}
