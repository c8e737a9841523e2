// SPDX-License-Identifier: MIT
/* One log of every message and of what was denied, from the kernel, so no app has a say in it. */

#include <linux/vyoma_text.h>
#include <poll.h>

#include "daemon/base/blocking.h"
#include "daemon/base/settings.h"
#include "daemon/control/audit.h"
#include "lib/base/log.h"
#include "lib/client/monitor.h"

/* How many messages are logged before the loop attends to the apps again. */
#define BATCH 256

/* With this much unwritten, the messages wait in the kernel, which tells of any gap. */
#define BACKLOG_MAX (512 << 10)
#define BACKLOG_RECHECK_MS 50

static struct vyoma_watch *watch;
static struct vyoma_log *audit_log;

int audit_set(bool on)
{
	__cleanup(freep) char *path =
		vyoma_name_path(vyomad.logs, VYOMA_LOG_AUDIT, VYOMA_LOG_SUFFIX);
	bool was_on = watch;
	int err = on && !was_on ?
			  vyoma_watch_new(&watch, VYOMA_WATCH_MESSAGES | VYOMA_WATCH_EVENTS) :
			  0;

	if (err)
		return err;
	if (was_on && !on) {
		for (int i = 0; i < BATCH && BLOCKING(vyoma_log_sync()) && audit_read(); i++)
			;
		vyoma_log_note(audit_log, "gap: the audit ends");
		vyoma_watch_free(watch);
		watch = NULL;
	}
	vyoma_log_free(audit_log);
	audit_log = on ? vyoma_log_new(path, vyomad.log_size, false) : NULL;
	if (on && !was_on)
		vyoma_log_note(audit_log, "gap: the audit begins, and has nothing from before");
	return 0;
}

/* Returns what to poll, or -1. It may bring *@next forward. */
int audit_fd(int64_t *next)
{
	if (!watch)
		return -1;
	if (vyoma_log_backlog() < BACKLOG_MAX)
		return vyoma_watch_fd(watch);
	*next = sooner(*next, vyoma_deadline(BACKLOG_RECHECK_MS));
	return -1;
}

/* Messages can be lost after the last packet, and poll() would not wake us to mark that gap. */
static bool may_go_on(int count)
{
	return (count < BATCH && vyoma_log_backlog() < BACKLOG_MAX) ||
	       !poll(&(struct pollfd){ .fd = vyoma_watch_fd(watch), .events = POLLIN }, 1, 0);
}

static void log_message(const struct vyoma_seen *seen)
{
	__cleanup(freep) char *line = vyoma_seen_head(seen);
	size_t head = strlen(line);

	line = vyoma_need(realloc(line, head + seen->len));
	memcpy(line + head, seen->text, seen->len);
	vyoma_log_line(audit_log, "info", line, head + seen->len);
}

/* The kernel copies no line that a grant forbids, so the event of its drop stands for it. */
static void log_if_denied(const struct vyoma_seen *seen)
{
	char reason[16];

	if (sscanf(seen->text, "%*s %*s drop %*s to=%*s reason=%15s", reason) == 1 &&
	    !strcmp(reason, vyoma_drop_word(VYOMA_DROP_DENIED)))
		vyoma_log_note(audit_log, "denied: %s -> %s", seen->name, seen->to);
}

/* Returns whether there may be more. */
bool audit_read(void)
{
	struct vyoma_seen seen;
	int count = 0;

	for (; watch && may_go_on(count) && !vyoma_watch_next(watch, &seen, 0); count++) {
		if (seen.type == VYOMA_SEEN_MESSAGE)
			log_message(&seen);
		else if (seen.type == VYOMA_SEEN_EVENT)
			log_if_denied(&seen);
		else
			vyoma_log_note(audit_log,
				       "gap: messages came faster than they could be logged");
	}
	if (watch)
		vyoma_log_flush(audit_log);
	return count >= BATCH || vyoma_log_backlog() >= BACKLOG_MAX;
}
