// SPDX-License-Identifier: MIT

#include <fcntl.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/fleet/agent.h"
#include "link/fleet/publish.h"

#define PATIENCE_MS 120000
#define BLOCK 4096
#define LINE_MOST (VYOMA_FLEET_REPORT_MAX + BLOCK)

static const char *folder;
static void (*on_verdict)(char verdict, const struct parcel *parcel);
static int requests = -1, replies = -1;
static uint16_t number;

/* The start of a line. An idle link holds no memory for it. */
static char *held;
static size_t held_len;

static void give_up(void *unused)
{
	note("fleet: nothing has answered a request for %d s: check that vyomad runs",
	     PATIENCE_MS / 1000);
	on_verdict(AGENT_SILENT, NULL);
}

static struct timer patience = { .fire = give_up };

static void take_verdict(const char *text)
{
	struct parcel parcel = {};
	char verdict, size[11];
	char *rest;

	if (strtoul(text, &rest, 10) != number || agent_is_free())
		return;
	if (sscanf(rest, " %c %32s %32s %64s %10s", &verdict, parcel.command, parcel.rollout,
		   parcel.sha256, size) == 5)
		parcel.size = strtoul(size, NULL, 10);
	else if (sscanf(rest, " %c", &verdict) != 1 || verdict == VYOMA_FLEET_FETCH)
		return;
	timer_cancel(&patience);
	on_verdict(verdict, &parcel);
}

static void take_line(char *text)
{
	const char *word = strsep(&text, " ");

	if (!text)
		return;
	if (!strcmp(word, VYOMA_FLEET_VERDICT)) {
		take_verdict(text);
	} else if (!strcmp(word, VYOMA_FLEET_STATUS) || !strcmp(word, VYOMA_FLEET_ANSWER)) {
		fleet_publish(word, text, !strcmp(word, VYOMA_FLEET_STATUS), 0);
	} else if (!strcmp(word, VYOMA_FLEET_STOP)) {
		__cleanup(freep) char *last = vyoma_format(VYOMA_FLEET_STOP "/%s", text);
		__cleanup(freep) char *json = vyoma_format("{\"version\":%d}", VYOMA_FLEET_VERSION);

		fleet_publish(last, json, true, 0);
	}
}

static void read_replies(void *unused, short revents)
{
	char *line, *newline;
	ssize_t got;

	held = vyoma_need(realloc(held, held_len + BLOCK));
	got = read(replies, held + held_len, BLOCK);
	held_len += got > 0 ? got : 0;
	for (line = held; (newline = memchr(line, '\n', held + held_len - line));
	     line = newline + 1) {
		*newline = '\0';
		take_line(line);
	}
	held_len -= line - held;
	memmove(held, line, held_len);
	if (!held_len || held_len > LINE_MOST) {
		free(held);
		held = NULL;
		held_len = 0;
	}
}

static void drain(int fd)
{
	char block[BLOCK];

	while (read(fd, block, sizeof(block)) > 0)
		;
}

/* For both reading and writing, so that neither end ever sees the other go. */
static int open_fifo(const char *name)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, name);

	return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

/* vyomad makes them, and may not have yet. */
static void open_fifos(void)
{
	static struct watch watch = { .ready = read_replies };

	if (requests < 0)
		requests = open_fifo(VYOMA_FLEET_REQUESTS);
	if (replies >= 0)
		return;
	replies = open_fifo(VYOMA_FLEET_REPLIES);
	if (replies < 0)
		return;
	drain(replies);
	loop_watch(&watch, replies, POLLIN);
}

void agent_start(const char *run_dir, void (*judged)(char verdict, const struct parcel *parcel))
{
	folder = run_dir;
	on_verdict = judged;
	/* A verdict for an earlier instance of the link may still come. */
	number = (uint16_t)arc4random();
}

bool agent_is_free(void)
{
	return !timer_is_set(&patience);
}

void agent_ask(enum vyoma_fleet_step step, const char *command, size_t len, bool retained)
{
	struct vyoma_fleet_request request = {
		.version = VYOMA_FLEET_VERSION,
		.step = step,
		.retained = retained,
		.number = ++number,
		.len = len,
	};

	memcpy(request.command, command, len);
	open_fifos();
	/* A request that nobody has read by now is out of date. */
	drain(requests);
	if (write(requests, &request, sizeof(request)) < 0)
		note("fleet: cannot write to %s/" VYOMA_FLEET_REQUESTS ": run 'vyomactl reload'",
		     folder);
	timer_set(&patience, loop_now() + PATIENCE_MS);
}
