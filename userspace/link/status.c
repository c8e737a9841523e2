// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <jansson.h>

#include "lib/base/text.h"
#include "lib/config/link_settings.h"
#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/spool/spool.h"
#include "link/status.h"
#include "link/topics/up.h"

#define EVERY_MS 1000

static void due(void *data)
{
	status_write();
}

static struct timer timer = { due };
static char *path, *fresh, *written;
static int64_t written_ms;

static json_t *counters_json(bool drops)
{
	json_t *object = json_object();
	size_t len;
	const struct counter *all = counters(&len);

	for (size_t i = 0; i < len; i++)
		if (all[i].is_drop == drops)
			json_object_set_new(object, all[i].name,
					    json_integer((json_int_t)all[i].value));
	return object;
}

static char *status_text(void)
{
	const struct broker_state *broker = broker_state();
	const char *cause = broker->cause, *detail = broker->detail;
	__cleanup(freep) char *shown = NULL;
	json_auto_t *status = NULL;
	struct spool_state spool;

	spool_state(&spool);
	if (broker->up && up_refusal()) {
		cause = "publish-refused";
		detail = up_refusal();
	} else if (spool.cause && !*cause) {
		cause = spool.cause;
		detail = spool.detail;
	}
	shown = vyoma_escape(detail, strlen(detail));
	status = json_pack("{s:i,s:b,s:s,s:s,s:I,s:I,s:I,s:o,s:o,s:o,s:s?}", "version", 1, "up",
			   broker->up, "cause", cause, "detail", shown, "since_ms",
			   (json_int_t)broker->since_ms, "waiting", (json_int_t)spool.records,
			   "waiting_bytes", (json_int_t)spool.bytes, "oldest_ms",
			   spool.records ? json_integer(spool.oldest_ms) : json_null(), "counts",
			   counters_json(false), "dropped", counters_json(true), "spool_cause",
			   spool.cause);
	return vyoma_need(json_dumps(status, JSON_COMPACT));
}

/* The folder is in memory, so there is nothing to sync. */
static bool replace(const char *text)
{
	__cleanup(closep) int fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	return fd >= 0 && !vyoma_write_all(fd, text, strlen(text)) && !rename(fresh, path);
}

void status_write(void)
{
	char *text = status_text();
	static bool failed;

	timer_cancel(&timer);
	if (written && !strcmp(written, text) && !failed) {
		free(text);
		return;
	}
	if (replace(text)) {
		failed = false;
	} else if (!failed) {
		note("cannot write %s: %m", path);
		failed = true;
	}
	free(written);
	written = text;
	written_ms = loop_now();
}

static void changed(void)
{
	if (!timer_is_set(&timer))
		timer_set(&timer, written_ms + EVERY_MS);
}

void status_start(const char *folder)
{
	path = vyoma_format("%s/" VYOMA_LINK_STATUS_FILE, folder);
	fresh = vyoma_format("%s.new", path);
	count("sent", 0);
	count("received", 0);
	count("connections", 0);
	status_on_change(changed);
	changed();
}
