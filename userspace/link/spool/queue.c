// SPDX-License-Identifier: MIT
/*
 * A queue is what the disk has of it, followed by the batches that are in memory only. Of the
 * first, memory holds just the totals and the batches around the cursor.
 */

#include <inttypes.h>
#include <search.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/spool/clock.h"
#include "link/spool/numbers.h"
#include "link/spool/queue.h"

#define PREFIX "queue/"
#define FORMAT "%" PRIu32 " %" PRIu64 " %" PRIu64
#define BATCH_COST (sizeof(struct held) + 128) /* beside its records */

/* A batch in memory. */
struct held {
	TAILQ_ENTRY(held) list;
	struct batch batch;
	struct queue *queue;
	TAILQ_ENTRY(held) by_age; /* if it is in memory only */
	bool is_writing; /* a commit is reading it, so it may neither grow nor be freed */
	bool abandoned;
};

/* A row of the commit that is under way. */
struct written {
	struct held *held;
	size_t index;
};

TAILQ_HEAD(batches, held);

struct queue {
	char *name; /* first, so that a pointer to a name can be looked up */
	uint32_t id;
	uint64_t first, next, cursor;
	uint64_t saved_first, saved_next; /* as its entry has them, or 0 */
	struct extent disk;
	struct batches loaded, fresh;
	uint64_t loaded_from; /* @loaded lacks nothing from this number on */
	uint64_t fresh_records;

	/* Where the record at the cursor is, if that is known. */
	struct held *reading;
	size_t offset;

	bool released; /* the disk has records that are not wanted */
	bool wants_load;
	TAILQ_ENTRY(queue) loads;
	void (*ready)(void *data);
	void *data;
	struct timer timer;
};

static void *by_name;
static struct queue **by_id;
static uint32_t ids;
static struct batches unsaved = TAILQ_HEAD_INITIALIZER(unsaved); /* the oldest is first */
static size_t unsaved_bytes;
static struct buffer writing; /* struct written */
static struct vyoma_strings forgotten; /* the keys of entries that are to be removed */
static TAILQ_HEAD(, queue) loads = TAILQ_HEAD_INITIALIZER(loads);
static int64_t released_since = VYOMA_NEVER;
static void (*on_change)(void);

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void call_ready(void *data)
{
	struct queue *queue = data;

	if (queue->ready)
		queue->ready(queue->data);
}

static struct queue *queue_of(uint32_t id)
{
	return id < ids ? by_id[id] : NULL;
}

static struct queue *make_queue(const char *name, uint32_t id)
{
	struct queue *queue = vyoma_need(calloc(1, sizeof(*queue)));

	if (id >= ids) {
		by_id = vyoma_need(reallocarray(by_id, id + 1, sizeof(void *)));
		while (ids <= id)
			by_id[ids++] = NULL;
	}
	by_id[id] = queue;
	queue->id = id;
	queue->first = queue->next = numbers_floor();
	queue->timer = (struct timer){ call_ready, queue };
	TAILQ_INIT(&queue->loaded);
	TAILQ_INIT(&queue->fresh);
	if (name) {
		queue->name = vyoma_need(strdup(name));
		vyoma_need(tsearch(queue, &by_name, compare));
	}
	return queue;
}

struct queue *spool_queue(const char *name)
{
	struct queue **found = tfind(&name, &by_name, compare);
	static uint32_t id;

	if (found)
		return *found;
	while (queue_of(id))
		id++;
	return id < SPOOL_QUEUES_MAX ? make_queue(name, id) : NULL;
}

void spool_each_queue(const char *prefix, void (*visit)(struct queue *queue, const char *name))
{
	for (uint32_t id = 0; id < ids; id++) {
		struct queue *queue = by_id[id];

		if (queue && queue->name && !strncmp(queue->name, prefix, strlen(prefix)) &&
		    queue_length(queue))
			visit(queue, queue->name);
	}
}

void queue_on_ready(struct queue *queue, void (*ready)(void *data), void *data)
{
	queue->ready = ready;
	queue->data = data;
}

static void free_held(struct held *held)
{
	buffer_clear(&held->batch.records);
	free(held);
}

static void unload(struct queue *queue, uint64_t below)
{
	for (struct held *held = TAILQ_FIRST(&queue->loaded), *next;
	     held && batch_end(&held->batch) <= below; held = next) {
		next = TAILQ_NEXT(held, list);
		if (queue->reading == held)
			queue->reading = NULL;
		queue->loaded_from = batch_end(&held->batch);
		TAILQ_REMOVE(&queue->loaded, held, list);
		free_held(held);
	}
}

static void remove_fresh(struct held *held)
{
	struct queue *queue = held->queue;

	if (queue->reading == held)
		queue->reading = NULL;
	TAILQ_REMOVE(&queue->fresh, held, list);
	TAILQ_REMOVE(&unsaved, held, by_age);
	queue->fresh_records -= held->batch.count;
	unsaved_bytes -= held->batch.records.len + BATCH_COST;
	held->abandoned = true;
	if (!held->is_writing)
		free_held(held);
}

/* It only moves the start, so a commit that is reading the batch is not disturbed. */
static void trim_fresh(struct held *held, uint64_t first)
{
	struct queue *queue = held->queue;
	struct batch_record record;
	size_t bytes = 0;

	for (; held->batch.first < first; held->batch.first++) {
		bytes = batch_read(&held->batch, bytes, &record);
		held->batch.count--;
		queue->fresh_records--;
	}
	buffer_take(&held->batch.records, bytes);
	unsaved_bytes -= bytes;
	if (queue->reading == held)
		queue->offset -= bytes;
}

static bool has_disk(const struct queue *queue)
{
	return queue->disk.end > queue->first;
}

static void mark_released(struct queue *queue)
{
	if (!queue->released) {
		queue->released = true;
		released_since = MIN(released_since, loop_now());
		on_change();
	}
}

/* Forgets all below @first, and moves on to the first record that is left. */
static void advance(struct queue *queue, uint64_t first)
{
	struct held *held, *next;

	queue->first = MAX(queue->first, first);
	if (queue->cursor < queue->first)
		queue->reading = NULL;
	unload(queue, queue->first);
	for (held = TAILQ_FIRST(&queue->fresh); held && batch_end(&held->batch) <= queue->first;
	     held = next) {
		next = TAILQ_NEXT(held, list);
		remove_fresh(held);
	}
	if (held)
		trim_fresh(held, queue->first);
	if (has_disk(queue))
		queue->first = MAX(queue->first, queue->disk.first);
	else
		queue->first = held ? held->batch.first : queue->next;
	if (queue->disk.records && queue->first > MAX(queue->disk.first, queue->saved_first))
		mark_released(queue);
}

void queue_release(struct queue *queue, uint64_t seq)
{
	advance(queue, MIN(seq, queue->next - 1) + 1);
	status_changed();
}

static struct held *open_batch(struct queue *queue)
{
	struct held *held = TAILQ_LAST(&queue->fresh, batches);

	if (held && !held->is_writing && held->batch.series == spool_series() &&
	    batch_end(&held->batch) == queue->next &&
	    held->batch.records.start + held->batch.records.len < BATCH_FULL)
		return held;
	held = vyoma_need(calloc(1, sizeof(*held)));
	held->queue = queue;
	held->batch = (struct batch){ spool_series(), queue->next, .stamp = clock_stamp() };
	TAILQ_INSERT_TAIL(&queue->fresh, held, list);
	TAILQ_INSERT_TAIL(&unsaved, held, by_age);
	unsaved_bytes += BATCH_COST;
	return held;
}

uint64_t queue_add(struct queue *queue, const void *head, size_t head_len, const void *text,
		   size_t len)
{
	struct batch *batch;
	size_t before;

	if (head_len + len > SPOOL_RECORD_MAX)
		abort();
	numbers_use(queue->next);
	batch = &open_batch(queue)->batch;
	before = batch->records.len;
	batch_add(batch, loop_now(), head, head_len, text, len);
	unsaved_bytes += batch->records.len - before;
	queue->fresh_records++;
	/* The timers that this sets for one record serve those that follow it in the same turn. */
	if (!timer_is_set(&queue->timer)) {
		timer_soon(&queue->timer);
		status_changed();
	}
	on_change();
	return queue->next++;
}

void queue_seek(struct queue *queue, uint64_t seq)
{
	if (seq != queue->cursor)
		queue->reading = NULL;
	queue->cursor = MIN(seq, queue->next);
}

static struct held *find_loaded(struct queue *queue)
{
	unload(queue, queue->cursor < queue->loaded_from ? UINT64_MAX : queue->cursor);
	if (TAILQ_EMPTY(&queue->loaded) && !queue->wants_load) {
		queue->wants_load = true;
		TAILQ_INSERT_TAIL(&loads, queue, loads);
		on_change();
	}
	return TAILQ_FIRST(&queue->loaded);
}

static bool find_cursor(struct queue *queue)
{
	struct batch_record record;
	struct held *held;

	queue->reading = NULL;
	queue->cursor = MAX(queue->cursor, queue->first);
	if (queue->cursor >= queue->next)
		return false;
	if (queue->cursor < queue->disk.end) {
		held = find_loaded(queue);
	} else {
		held = TAILQ_FIRST(&queue->fresh);
		while (held && batch_end(&held->batch) <= queue->cursor)
			held = TAILQ_NEXT(held, list);
	}
	if (!held)
		return false;
	queue->reading = held;
	queue->cursor = MAX(queue->cursor, held->batch.first);
	queue->offset = 0;
	for (uint64_t seq = held->batch.first; seq < queue->cursor; seq++)
		queue->offset = batch_read(&held->batch, queue->offset, &record);
	return true;
}

bool queue_next(struct queue *queue, struct spool_record *record)
{
	struct batch_record found;
	struct stamp stamp;

	if (queue->cursor >= queue->next)
		return false;
	if ((!queue->reading || queue->cursor == batch_end(&queue->reading->batch)) &&
	    !find_cursor(queue))
		return false;
	queue->offset = batch_read(&queue->reading->batch, queue->offset, &found);
	stamp = queue->reading->batch.stamp;
	stamp.ms = found.ms;
	*record = (struct spool_record){ queue->reading->batch.series, queue->cursor++,
					 clock_date_ms(&stamp), found.data, found.len };
	return true;
}

uint64_t queue_first(const struct queue *queue)
{
	return queue->first;
}

uint64_t queue_end(const struct queue *queue)
{
	return queue->next;
}

/* Exact, unless records were released beyond the first batch since the last commit. */
static uint64_t disk_records(const struct queue *queue)
{
	const struct extent *disk = &queue->disk;
	uint64_t left = disk->end - queue->first;

	if (!has_disk(queue))
		return 0;
	return MIN(left, disk->records - (MIN(queue->first, disk->head_end) - disk->first));
}

uint64_t queue_length(const struct queue *queue)
{
	return disk_records(queue) + queue->fresh_records;
}

size_t queues_unsaved(void)
{
	return unsaved_bytes;
}

int64_t queues_dirty_since(void)
{
	int64_t since = released_since;
	const struct held *held;

	TAILQ_FOREACH(held, &unsaved, by_age) {
		if (held->batch.stamp.ms >= since)
			break;
		since = MIN(since, batch_oldest(&held->batch).ms);
	}
	return since;
}

static void save_queue(struct queue *queue, struct job *commit)
{
	struct range range = { queue->id, 0, queue->first };
	bool cut = queue->released && has_disk(queue);
	bool unnamed = !queue->saved_next && queue_length(queue);
	bool moved = commit->closing && queue->next != (queue->saved_next ?: numbers_floor());
	struct stored_entry entry;

	if (queue->released)
		LIST_ADD(&commit->released, range);
	queue->released = false;
	if (!queue->name || !(cut || unnamed || moved))
		return;
	entry = (struct stored_entry){ vyoma_format(PREFIX "%s", queue->name),
				       vyoma_format(FORMAT, queue->id, queue->first, queue->next) };
	LIST_ADD(&commit->own_entries, entry);
	queue->saved_first = queue->first;
	queue->saved_next = queue->next;
}

void queues_save(struct job *commit)
{
	struct held *held;

	for (size_t i = 0; i < forgotten.count; i++) {
		struct stored_entry entry = { vyoma_need(strdup(forgotten.items[i])) };

		LIST_ADD(&commit->own_entries, entry);
	}
	for (uint32_t id = 0; id < ids; id++)
		if (by_id[id])
			save_queue(by_id[id], commit);
	released_since = VYOMA_NEVER;
	TAILQ_FOREACH(held, &unsaved, by_age) {
		struct new_row row = { held->queue->id, held->batch };
		struct written written = { held, writing.len / sizeof(written) };

		LIST_ADD(&commit->rows, row);
		LIST_ADD(&writing, written);
		held->is_writing = true;
	}
}

bool queues_want_load(struct job *load)
{
	for (struct queue *queue; (queue = TAILQ_FIRST(&loads));) {
		uint64_t from = MAX(queue->cursor, queue->first);

		TAILQ_REMOVE(&loads, queue, loads);
		if (from < queue->disk.end) {
			load->wanted = (struct range){ queue->id, from };
			return true;
		}
		queue->wants_load = false;
		timer_soon(&queue->timer);
	}
	return false;
}

static void finish_load(struct job *job)
{
	struct queue *queue = by_id[job->wanted.queue];
	struct new_row *row;

	if (job->error && !job->rows.len) {
		TAILQ_INSERT_TAIL(&loads, queue, loads);
		return;
	}
	unload(queue, UINT64_MAX);
	queue->loaded_from = job->wanted.first;
	queue->wants_load = false;
	LIST_EACH(row, &job->rows) {
		struct held *held = vyoma_need(calloc(1, sizeof(*held)));

		held->batch = row->batch;
		row->batch.records = (struct buffer){};
		TAILQ_INSERT_TAIL(&queue->loaded, held, list);
	}
	timer_soon(&queue->timer);
}

/* This stands until the store has described the queue, which can fail after a good commit. */
static void move_to_disk(struct held *held)
{
	const struct batch *batch = &held->batch;
	struct extent *disk = &held->queue->disk;

	if (!has_disk(held->queue))
		*disk = (struct extent){ held->queue->id, batch->first,
					 .head_end = batch_end(batch),
					 .oldest = batch_oldest(batch) };
	disk->end = batch_end(batch);
	disk->records += batch->count;
	disk->bytes += batch->records.len;
	remove_fresh(held);
}

static void finish_rows(const struct job *job)
{
	const struct written *row;

	LIST_EACH(row, &writing) {
		struct held *held = row->held;

		held->is_writing = false;
		if (held->abandoned)
			free_held(held);
		else if (row->index < job->rows_written)
			move_to_disk(held);
	}
	buffer_clear(&writing);
}

/* The disk may lack any entry, and still have any record that was released. */
static void distrust_disk(void)
{
	for (uint32_t id = 0; id < ids; id++) {
		struct queue *queue = by_id[id];

		if (!queue)
			continue;
		queue->saved_first = queue->saved_next = 0;
		if (queue->disk.records)
			mark_released(queue);
	}
}

static uint64_t total_length(void)
{
	uint64_t total = 0;

	for (uint32_t id = 0; id < ids; id++)
		total += by_id[id] ? queue_length(by_id[id]) : 0;
	return total;
}

static uint64_t take_evictions(const struct job *job)
{
	const struct range *range;
	uint64_t dropped = 0;

	LIST_EACH(range, &job->evicted) {
		struct queue *queue = by_id[range->queue];

		if (queue && range->end > queue->first) {
			dropped += range->end - MAX(range->first, queue->first);
			queue->first = range->end;
		}
	}
	return dropped;
}

void queues_finish(struct job *job)
{
	uint64_t before = job->salvaged ? total_length() : 0, dropped = take_evictions(job);
	const struct extent *extent;

	count_drop(job->disk_full ? "disk-full" : "spool-full", dropped);
	if (job->kind == JOB_COMMIT)
		finish_rows(job);
	if (job->kind == JOB_COMMIT && !job->error)
		vyoma_strings_clear(&forgotten);
	for (uint32_t id = 0; job->salvaged && id < ids; id++)
		if (by_id[id])
			by_id[id]->disk = (struct extent){};
	LIST_EACH(extent, &job->extents)
		if (queue_of(extent->queue))
			by_id[extent->queue]->disk = *extent;
	for (uint32_t id = 0; id < ids && (job->is_new || job->kind == JOB_COMMIT); id++) {
		struct queue *queue = by_id[id];
		uint64_t first = queue ? queue->first : 0;

		if (!queue)
			continue;
		advance(queue, first);
		if (queue->first != first || dropped || job->is_new)
			timer_soon(&queue->timer);
	}
	if (job->kind == JOB_LOAD)
		finish_load(job);
	/* The salvage sees what is missing between two batches, and the lengths what is at the ends. */
	if (job->salvaged)
		count_drop("damaged",
			   MAX(job->lost, before - MIN(before, dropped + total_length())));
	if (job->is_new || (job->error && job->kind == JOB_COMMIT))
		distrust_disk();
	status_changed();
}

void queues_shed(size_t most, const char *reason)
{
	for (struct held *held = TAILQ_FIRST(&unsaved), *next; held && unsaved_bytes > most;
	     held = next) {
		struct queue *queue = held->queue;

		next = TAILQ_NEXT(held, by_age);
		if (held->is_writing)
			continue;
		count_drop(reason, held->batch.count);
		remove_fresh(held);
		advance(queue, 0);
		timer_soon(&queue->timer);
	}
}

void queues_state(struct spool_state *state)
{
	*state = (struct spool_state){ .oldest_ms = VYOMA_NEVER };
	for (uint32_t id = 0; id < ids; id++) {
		const struct queue *queue = by_id[id];
		const struct held *held;
		struct stamp oldest;

		if (!queue || !queue_length(queue))
			continue;
		state->records += queue_length(queue);
		if (has_disk(queue))
			state->bytes += queue->disk.bytes -
					(queue->disk.records - disk_records(queue)) *
						(queue->disk.bytes / queue->disk.records);
		TAILQ_FOREACH(held, &queue->fresh, list)
			state->bytes += held->batch.records.len;
		held = TAILQ_FIRST(&queue->fresh);
		oldest = has_disk(queue) || !held ? queue->disk.oldest : batch_oldest(&held->batch);
		state->oldest_ms = MIN(state->oldest_ms, clock_since_boot_ms(&oldest));
	}
}

static void restore(const struct stored_entry *entry)
{
	const char *name = entry->key + strlen(PREFIX);
	uint64_t first, next;
	struct queue *queue;
	uint32_t id;

	if (strncmp(entry->key, PREFIX, strlen(PREFIX)) != 0)
		return;
	if (sscanf(entry->value, FORMAT, &id, &first, &next) != 3 || id >= SPOOL_QUEUES_MAX ||
	    queue_of(id) || first > next || next >> (SEQ_BITS - 1) ||
	    tfind(&name, &by_name, compare)) {
		vyoma_strings_add(&forgotten, entry->key);
		return;
	}
	queue = make_queue(name, id);
	queue->first = queue->saved_first = first;
	queue->next = queue->saved_next = next;
}

/* Rows whose entry is lost have no name, and go. The first queue is always that of the topics. */
static void adopt(const struct extent *extent)
{
	const char *name = SPOOL_TOPICS;
	struct queue *queue = queue_of(extent->queue);

	if (!queue) {
		bool named = !extent->queue && !tfind(&name, &by_name, compare);

		queue = make_queue(named ? name : NULL, extent->queue);
		queue->first = named ? 0 : extent->end;
		count_drop("damaged", named ? 0 : extent->records);
	}
	queue->disk = *extent;
	queue->next = MAX(queue->next, extent->end);
}

/* After a jump an empty queue is no different from a new one. */
static void forget(struct queue *queue)
{
	__cleanup(freep) char *key = vyoma_format(PREFIX "%s", queue->name);

	vyoma_strings_add(&forgotten, key);
	tdelete(queue, &by_name, compare);
	by_id[queue->id] = NULL;
	free(queue->name);
	free(queue);
}

void queues_start(const struct job *open, void (*changed)(void))
{
	const struct extent *extent;
	const struct stored_entry *entry;
	uint64_t highest = 0, empty = 0;
	bool goes_on;

	on_change = changed;
	LIST_EACH(entry, &open->entries)
		restore(entry);
	LIST_EACH(extent, &open->extents)
		adopt(extent);
	for (uint32_t id = 0; id < ids; id++) {
		highest = MAX(highest, by_id[id] && by_id[id]->next ? by_id[id]->next - 1 : 0);
		empty += by_id[id] && !by_id[id]->disk.records;
	}
	goes_on = numbers_start(open, highest, empty < SPOOL_QUEUES_MAX / 2);
	for (uint32_t id = 0; id < ids; id++) {
		struct queue *queue = by_id[id];

		if (queue)
			queue->next = MAX(queue->next, numbers_floor());
		if (queue && !goes_on && id && queue->name && !queue->disk.records)
			forget(queue);
		else if (queue)
			advance(queue, 0);
	}
	spool_queue(SPOOL_TOPICS);
}
