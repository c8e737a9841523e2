// SPDX-License-Identifier: MIT
/*
 * A thread sends the lines from a queue of its own, so a stalled syslog daemon and a stalled disk
 * do not hold each other up. It does not use syslog(3), which has one name for a whole process,
 * and does not tell whether a line was taken.
 */

#include <linux/vyoma_text.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/log_gap.h"
#include "lib/base/log_syslog.h"

#define SWITCH "syslog" /* in VYOMA_RUN_DIR */
#define SOCKET_PATH "/dev/log"

#define QUEUE_MAX (1 << 20)
#define TEXT_MAX 4096 /* of a datagram; rsyslog cuts one of about 8 KiB short */
#define RETRY_MS 1000

/* An ending process gives up on a syslog daemon that has taken nothing for this long. */
#define STALL_MS 250

/* With no lines, it stands for a gap. */
struct batch {
	struct batch *next;
	char *path;
	time_t time;
	unsigned long unsent;
	size_t len;
	char lines[]; /* each is a byte of severity, the text and a NUL */
};

static struct {
	pthread_mutex_t lock; /* guards all below, and each batch's next and unsent */
	pthread_cond_t work;
	struct batch *first, *last; /* the first stays while it is sent */
	size_t bytes;
	int64_t stalled_at; /* unless syslog takes a line before then; or VYOMA_NEVER */
	bool started;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .stalled_at = VYOMA_NEVER };

/* The thread's own. */
static int connection = -1;

int vyoma_syslog_set(bool on)
{
	if (on)
		return vyoma_file_replace(VYOMA_RUN_DIR, SWITCH, "");
	unlink(VYOMA_RUN_DIR "/" SWITCH);
	return 0;
}

bool vyoma_syslog_is_on(void)
{
	return !access(VYOMA_RUN_DIR "/" SWITCH, F_OK);
}

static int disconnect(int err)
{
	closep(&connection);
	connection = -1;
	return err;
}

static int send_datagram(const char *data, size_t len)
{
	static const struct sockaddr_un address = { AF_UNIX, SOCKET_PATH };

	if (connection >= 0 && send(connection, data, len, MSG_NOSIGNAL) >= 0)
		return 0;
	if (connection >= 0 && errno == EAGAIN)
		return -EAGAIN;
	/* A syslog daemon that has been restarted has a new socket. */
	disconnect(0);
	connection = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof(address)))
		return disconnect(-errno);
	return send(connection, data, len, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* In the form of RFC 3164 with no host name, as the C library writes it. */
static int send_line(const struct batch *batch, int severity, const char *text)
{
	char datagram[TEXT_MAX + VYOMA_NAME_SIZE + 64], name[VYOMA_NAME_SIZE], date[32];
	const char *file = basename(batch->path);
	struct tm local;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(file, "."), file);
	if (strchr(name, '+'))
		*strchr(name, '+') = '/';
	strftime(date, sizeof(date), "%b %e %T", localtime_r(&batch->time, &local));
	return send_datagram(datagram,
			     snprintf(datagram, sizeof(datagram), "<%d>%s %s: %s%s",
				      LOG_DAEMON | severity, date, name,
				      severity == LOG_NOTICE ? VYOMA_LOG_OWN ": " : "", text));
}

static int send_gap(unsigned long lines, const void *batch)
{
	__cleanup(freep) char *text =
		vyoma_format("gap: %lu lines did not reach syslog: see 'vyomactl logs'", lines);

	return send_line(batch, LOG_NOTICE, text);
}

static void stall_by(int64_t time)
{
	pthread_mutex_lock(&queue.lock);
	if (time < queue.stalled_at)
		queue.stalled_at = time;
	pthread_mutex_unlock(&queue.lock);
}

/* Waits after a send has failed with @err. Returns false if syslog is more than just slow. */
static bool await_syslog(const struct batch *batch, int err)
{
	stall_by(vyoma_deadline(err == -EAGAIN ? STALL_MS : 0));
	if (err == -EAGAIN && poll(&(struct pollfd){ connection, POLLOUT }, 1, RETRY_MS) > 0)
		return true;
	/* Another daemon may take the path meanwhile. */
	disconnect(0);
	if (err == -EAGAIN)
		vyoma_set_error("the syslog daemon does not read " SOCKET_PATH);
	else
		vyoma_set_error("cannot send to " SOCKET_PATH ": %s: start a syslog daemon",
				strerror(-err));
	vyoma_syslog_gap_add(batch->path, 0);
	if (err != -EAGAIN)
		poll(NULL, 0, RETRY_MS);
	return false;
}

/* Sends @line, or with none the count of lost lines. Returns false if syslog was switched off. */
static bool deliver(const struct batch *batch, const char *line)
{
	bool reported = false;
	int err;

	while ((err = line ? send_line(batch, *line, line + 1) :
			     vyoma_syslog_gap_tell(batch->path, send_gap, batch))) {
		reported |= !await_syslog(batch, err);
		if (reported && !vyoma_syslog_is_on())
			return false;
	}
	if (reported)
		vyoma_syslog_gap_tell(batch->path, NULL, NULL);
	return true;
}

static void send_batch(struct batch *batch)
{
	if (!vyoma_syslog_is_on())
		return;
	if (!batch->len)
		deliver(batch, NULL);
	for (const char *line = batch->lines;
	     line < batch->lines + batch->len && deliver(batch, line); line += strlen(line) + 1) {
		pthread_mutex_lock(&queue.lock);
		batch->unsent--;
		queue.stalled_at = VYOMA_NEVER;
		pthread_mutex_unlock(&queue.lock);
	}
}

static size_t size_of(const struct batch *batch)
{
	return sizeof(*batch) + strlen(batch->path) + batch->len;
}

static void batch_free(struct batch *batch)
{
	free(batch->path);
	free(batch);
}

static void *send_batches(void *unused)
{
	/* With descriptors of its own, no child of the process inherits its socket or its locks. */
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
	pthread_mutex_lock(&queue.lock);
	for (;;) {
		struct batch *batch;

		while (!(batch = queue.first))
			pthread_cond_wait(&queue.work, &queue.lock);
		pthread_mutex_unlock(&queue.lock);
		send_batch(batch);

		pthread_mutex_lock(&queue.lock);
		queue.first = batch->next;
		queue.stalled_at = VYOMA_NEVER;
		queue.bytes -= size_of(batch);
		batch_free(batch);
	}
	return NULL;
}

static struct batch *batch_new(const char *path, size_t room)
{
	struct batch *batch = vyoma_need(malloc(sizeof(*batch) + room));

	*batch = (struct batch){ .path = vyoma_need(strdup(path)), .time = time(NULL) };
	return batch;
}

/* Takes over @batch if it fits. Gaps have room beyond the lines', and two in a row are one. */
static bool enqueue(struct batch *batch)
{
	bool fits;

	pthread_mutex_lock(&queue.lock);
	if (batch->len)
		fits = queue.bytes < QUEUE_MAX;
	else
		fits = queue.bytes < 2 * (size_t)QUEUE_MAX &&
		       (!queue.first || queue.last == queue.first || queue.last->len ||
			strcmp(queue.last->path, batch->path) != 0);
	if (fits) {
		if (!queue.started)
			vyoma_thread_start(send_batches, NULL);
		queue.started = true;
		*(queue.first ? &queue.last->next : &queue.first) = batch;
		queue.last = batch;
		queue.bytes += size_of(batch);
	}
	pthread_mutex_unlock(&queue.lock);
	pthread_cond_signal(&queue.work);
	return fits;
}

void vyoma_syslog_mark_gap(const char *path)
{
	struct batch *gap = batch_new(path, 0);

	if (!enqueue(gap))
		batch_free(gap);
}

/* Only Vyoma's own lines are notices, so no app's line passes for one. */
static char severity_of(const char *tag, size_t len)
{
	static const char severities[VYOMA_LEVEL_COUNT] = {
		[VYOMA_LEVEL_ERROR] = LOG_ERR,
		[VYOMA_LEVEL_WARN] = LOG_WARNING,
		[VYOMA_LEVEL_INFO] = LOG_INFO,
		[VYOMA_LEVEL_DEBUG] = LOG_DEBUG,
	};

	for (int level = 0; level < VYOMA_LEVEL_COUNT; level++)
		if (!strncmp(tag, vyoma_level_word(level), len))
			return severities[level];
	return LOG_NOTICE;
}

static void add_line(struct batch *batch, char severity, const char *text, const char *end)
{
	do {
		size_t piece = vyoma_log_piece(text, end - text, TEXT_MAX);

		batch->len +=
			sprintf(batch->lines + batch->len, "%c%.*s", severity, (int)piece, text) +
			1;
		batch->unsent++;
		text += piece;
	} while (text < end);
}

static void lose(const struct batch *batch)
{
	vyoma_set_error("no syslog daemon took them from " SOCKET_PATH " in time");
	vyoma_syslog_gap_add(batch->path, batch->unsent);
}

void vyoma_syslog_add(const char *path, const char *lines, size_t len)
{
	static atomic_flag has_added = ATOMIC_FLAG_INIT;
	/* A line loses its time and its tag, and gains two bytes for each piece. */
	struct batch *batch = batch_new(path, len + 2 * (len / (TEXT_MAX / 2)));

	/* The app's last runner may have left a count. */
	if (!atomic_flag_test_and_set(&has_added))
		vyoma_syslog_mark_gap(path);
	for (const char *line = lines, *end; line < lines + len; line = end + 1) {
		const char *tag = line + VYOMA_LOG_TIME_LEN + 1, *space = rawmemchr(tag, ' ');

		end = rawmemchr(space, '\n');
		add_line(batch, severity_of(tag, space - tag), space + 1, end);
	}
	batch = vyoma_need(realloc(batch, sizeof(*batch) + batch->len));
	if (enqueue(batch))
		return;
	lose(batch);
	batch_free(batch);
	vyoma_syslog_mark_gap(path);
}

bool vyoma_syslog_is_idle(void)
{
	bool idle;

	pthread_mutex_lock(&queue.lock);
	idle = !queue.first;
	pthread_mutex_unlock(&queue.lock);
	return idle;
}

/* It keeps the lock, so that the thread does not go on to send what has been counted as lost. */
void vyoma_syslog_finish(int64_t deadline)
{
	pthread_mutex_lock(&queue.lock);
	while (queue.first && vyoma_ms_until(deadline) && vyoma_ms_until(queue.stalled_at)) {
		pthread_mutex_unlock(&queue.lock);
		usleep(2000);
		pthread_mutex_lock(&queue.lock);
	}
	for (const struct batch *batch = queue.first; batch; batch = batch->next)
		if (batch->unsent && vyoma_syslog_is_on())
			lose(batch);
}
