// SPDX-License-Identifier: MIT
/* Makes the lines of a log, and gathers them into batches for the writer of log_queue.c. */

#include <stdarg.h>

#include "lib/base/log_queue.h"
#include "lib/base/log_syslog.h"
#include "lib/base/text.h"

#define BATCH_MAX (320 << 10) /* the longest message, all of it escaped */

struct vyoma_log {
	struct vyoma_log_file *file;
	char *batch;
	size_t len, capacity;
	unsigned long lines; /* in the batch */
	bool waits; /* for room in the queue */
	bool of_app; /* and so for syslog too */
	bool after_gap; /* it has found none */
};

struct vyoma_log *vyoma_log_new(const char *path, uint64_t size, bool waits)
{
	struct vyoma_log *log = vyoma_need(calloc(1, sizeof(*log)));

	log->file = vyoma_need(malloc(sizeof(*log->file)));
	*log->file = (struct vyoma_log_file){ vyoma_need(strdup(path)), size / 2, .fd = -1 };
	log->capacity = size / 4 < BATCH_MAX ? size / 4 : BATCH_MAX;
	log->batch = vyoma_need(malloc(log->capacity));
	log->waits = waits;
	log->of_app = strcmp(basename(path), VYOMA_LOG_AUDIT VYOMA_LOG_SUFFIX) != 0;
	return log;
}

static void submit(struct vyoma_log *log, bool is_last)
{
	struct vyoma_log_batch *batch;

	if (log->len && log->of_app && vyoma_syslog_is_on())
		vyoma_syslog_add(log->file->path, log->batch, log->len);
	if (log->len && !vyoma_log_queue_room(log->waits)) {
		vyoma_log_queue_lose(log->file, log->lines);
		log->len = log->lines = 0;
		log->after_gap = true;
	}
	if (!log->len && !is_last)
		return;
	batch = vyoma_need(malloc(sizeof(*batch) + log->len));
	*batch = (struct vyoma_log_batch){ .file = log->file,
					   .after_gap = log->after_gap,
					   .is_last = is_last,
					   .lines = log->lines,
					   .len = log->len };
	memcpy(batch->text, log->batch, log->len);
	vyoma_log_queue_add(batch);
	log->len = log->lines = 0;
	log->after_gap = false;
}

void vyoma_log_flush(struct vyoma_log *log)
{
	submit(log, false);
}

void vyoma_log_free(struct vyoma_log *log)
{
	if (!log)
		return;
	submit(log, true);
	free(log->batch);
	free(log);
}

/* A line that is too long for a small log is split. */
static void add_line(struct vyoma_log *log, const char *tag, const char *rest, size_t left)
{
	size_t most = log->capacity - VYOMA_LOG_HEAD_MAX;

	do {
		size_t piece = vyoma_log_piece(rest, left, most);
		char *end;

		if (log->len + VYOMA_LOG_HEAD_MAX + piece > log->capacity)
			vyoma_log_flush(log);
		end = mempcpy(vyoma_log_head(log->batch + log->len, tag), rest, piece);
		*end++ = '\n';
		log->len = end - log->batch;
		log->lines++;
		rest += piece;
		left -= piece;
	} while (left);
}

void vyoma_log_line(struct vyoma_log *log, const char *tag, const char *text, size_t len)
{
	char *shown;

	if (vyoma_is_printable(text, len)) {
		add_line(log, tag, text, len);
		return;
	}
	shown = vyoma_escape(text, len);
	add_line(log, tag, shown, strlen(shown));
	free(shown);
}

void vyoma_log_note(struct vyoma_log *log, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	vyoma_log_line(log, VYOMA_LOG_OWN, text, strlen(text));
	vyoma_log_flush(log);
}

void vyoma_log_once(const char *path, uint64_t size, const char *text)
{
	struct vyoma_log *log = vyoma_log_new(path, size, false);

	if (text)
		vyoma_log_line(log, VYOMA_LOG_OWN, text, strlen(text));
	log->after_gap = !text;
	vyoma_log_free(log);
}
