// SPDX-License-Identifier: MIT
/*
 * Random steps of a few apps, made in the kernel and in a model of the contract.
 * The two must agree on every byte that is read, every drop and every death.
 * No inbox fills, so nothing depends on time. VYOMA_SEED picks another run.
 */

#include <limits.h>
#include <linux/vyoma_supcmd.h>
#include <sys/param.h>

#include <kselftest_harness.h>

#include "check.h"
#include "helpers.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1400 /* for the debug kernel, under emulation */

#define STEPS 6000
#define NAMES 4
#define QUEUE_MAX 1024

enum kind {
	NAMED,
	REPLY,
	BROADCAST,
	OWN
};

struct line {
	struct instance *from;
	enum kind kind;
	struct name *to; /* NAMED */
	char text[32];
};

struct queue {
	struct line lines[QUEUE_MAX];
	int count;
};

struct instance {
	struct name *name;
	struct instance *lineage, *asker;
	int fd;
	pid_t pid;
	unsigned int flags;
	bool dead, waiting; /* an heir waits until it has taken over */
	bool retired; /* it has handed over */
	struct queue inbox, unsent;
	size_t begun; /* bytes that it has read of its first line */
	struct instance *buffered_from; /* the sender of its last read */
	unsigned int buffered; /* the lines that ended in that, less one */
};

static struct name {
	char text[2];
	bool offered;
	unsigned int deaths, drops[VYOMA_DROP_COUNT];
	struct instance *holder, *heir, *old; /* the last two run without the name */
	struct queue state;
} names[NAMES] = { { "a" }, { "b" }, { "c" }, { "d" } };

static int admin, supervisor;
static unsigned int serial, lines_read, handovers, inherited;

static void push(struct queue *queue, struct line line)
{
	CHECK(queue->count < QUEUE_MAX);
	queue->lines[queue->count++] = line;
}

static void push_all(struct queue *queue, const struct queue *more)
{
	for (int i = 0; i < more->count; i++)
		push(queue, more->lines[i]);
}

static bool runs(const struct instance *app)
{
	return app && !app->dead;
}

static bool keeps_lines(const struct instance *app)
{
	return runs(app) || (app && app->flags & VYOMA_APP_HOLD);
}

static void route(struct line line)
{
	struct instance *to = line.kind == NAMED ? line.to->holder : line.from->asker;

	if (line.kind == BROADCAST) {
		for (int i = 0; i < NAMES; i++)
			if (runs(names[i].holder))
				push(&names[i].holder->inbox, line);
		return;
	}
	if (line.kind == REPLY && to && to->retired && to->name->holder->lineage == to->lineage)
		to = to->name->holder;
	if (to && (line.kind == NAMED ? keeps_lines(to) : !to->dead && !to->retired))
		push(&to->inbox, line);
	else
		line.from->name->drops[to || line.kind == NAMED ? VYOMA_DROP_NOT_RUNNING :
								  VYOMA_DROP_NO_SENDER]++;
}

/* Empties an inbox. Whole messages go to @successor if there is one, and the rest is dropped. */
static void bequeath(struct instance *app, struct queue *successor, bool replies)
{
	for (int i = 0; i < app->inbox.count; i++) {
		struct line line = app->inbox.lines[i];

		if (line.kind == OWN)
			continue;
		if (successor && (i || !app->begun) && (replies || line.kind != REPLY)) {
			push(successor, line);
			inherited++;
		} else {
			line.from->name->drops[VYOMA_DROP_UNREAD]++;
		}
	}
	app->inbox.count = 0;
}

static void greet(struct queue *inbox, const struct name *name)
{
	push_all(inbox, &name->state);
	push(inbox, (struct line){ .kind = OWN, .text = VYOMA_LINE_DONE });
}

static void take_over(struct name *name)
{
	struct instance *heir = name->holder;
	static struct queue inbox;

	inbox.count = 0;
	greet(&inbox, name);
	if (keeps_lines(heir)) {
		bequeath(name->old, &inbox, true);
		push_all(&inbox, &heir->inbox);
		heir->inbox = inbox;
	}
	name->old->retired = true;
	name->offered = heir->waiting = false;
	handovers++;
	if (heir->dead)
		return;
	/* What it has said goes out in the background, but before anything more that it says. */
	say(heir->fd, "@supervisor: ready\n");
	for (int i = 0; i < heir->unsent.count; i++)
		route(heir->unsent.lines[i]);
}

static void step_send(struct instance *app)
{
	struct line line = { app, below(OWN), &PICK(names) };
	const char *const targets[] = { line.to->text, "reply", "broadcast" };

	sprintf(line.text, "%u", ++serial);
	say(app->fd, "@%s: %s\n", targets[line.kind], line.text);
	if (app->waiting && line.kind != REPLY)
		push(&app->unsent, line);
	else
		route(line);
}

/* A read may stop anywhere, but gives only the lines of the first sender. */
static void step_read(struct instance *app)
{
	struct queue *inbox = &app->inbox;
	char got[4096], line[64];
	ssize_t len = read(app->fd, got, below(4) ? sizeof(got) : 1 + below(12));
	struct instance *sender = inbox->lines[0].from;
	unsigned int before = lines_read;

	app->buffered = 0;
	if (app->retired || app->waiting || !inbox->count) {
		CHECK(app->retired ? !len : len < 0 && errno == EAGAIN);
		return;
	}
	CHECK(len > 0);
	app->asker = sender ?: app->asker;
	for (size_t at = 0, size, part; at < len; at += part) {
		CHECK(inbox->count && inbox->lines[0].from == sender);
		size = sender && app->flags & VYOMA_APP_SHOW_SENDER ?
			       sprintf(line, "@%s: ", sender->name->text) :
			       0;
		size += sprintf(line + size, "%s\n", inbox->lines[0].text);
		part = MIN(size - app->begun, len - at);
		if (memcmp(got + at, line + app->begun, part) != 0)
			errx(1, "%s read '%.*s', not '%s'", app->name->text, (int)(len - at),
			     got + at, line + app->begun);
		app->begun = (app->begun + part) % size;
		if (app->begun)
			continue;
		memmove(inbox->lines, inbox->lines + 1, --inbox->count * sizeof(struct line));
		lines_read++;
	}
	if (sender && lines_read > before) {
		app->buffered_from = sender;
		app->buffered = lines_read - before - 1;
		CHECK(!(app->flags & VYOMA_APP_HOLD && app->buffered));
	}
}

static void expect_one_notice(const struct name *name)
{
	struct {
		struct vyoma_frame frame;
		char bytes[VYOMA_CMD_MAX];
	} item;
	int notices = 0;

	while (read(supervisor, &item, sizeof(item)) > 0) {
		if (item.frame.type != VYOMA_FRAME_NOTICE)
			continue;
		CHECK(!strcmp(item.bytes, name->text) && item.bytes[2] == VYOMA_HOW_KILLED);
		notices++;
	}
	CHECK(notices == 1);
}

static void step_die(struct instance *app)
{
	struct name *name = app->name;

	kill_app(app->pid);
	close(app->fd);
	expect_one_notice(name);
	app->dead = true;
	if (app->buffered)
		app->buffered_from->name->drops[VYOMA_DROP_BUFFERED] += app->buffered;
	name->deaths += app != name->heir;
	if (app == name->heir) {
		name->heir = NULL;
	} else if (app == name->old) {
		if (name->offered) {
			name->state.count = 0;
			take_over(name);
		}
		bequeath(app, NULL, false);
		name->old = NULL;
	} else if (!keeps_lines(app)) {
		bequeath(app, NULL, false);
	}
}

/* As the name's next holder, as one that returns for the state, or as an heir. */
static void step_spawn(struct name *name)
{
	struct vyoma_register reg = { { name->text[0] }, .inbox = VYOMA_INBOX_MAX };
	struct instance *app = calloc(1, sizeof(*app)), *before = name->holder;

	reg.flags = VYOMA_APP_STDIO | (below(2) ? VYOMA_APP_HOLD : 0) |
		    (below(3) ? 0 : VYOMA_APP_SHOW_SENDER) |
		    (runs(before) || !below(3) ? VYOMA_APP_HEIR : 0);
	app->name = name;
	app->flags = reg.flags;
	app->pid = idle_app(reg, &app->fd);
	app->waiting = runs(before);
	app->lineage = runs(before) ? before->lineage : app;
	set_blocking(app->fd, false);
	if (app->waiting) {
		name->heir = app;
	} else {
		if (reg.flags & VYOMA_APP_HEIR)
			greet(&app->inbox, name);
		if (before)
			bequeath(before, &app->inbox, false);
		name->holder = app;
	}
	name->state.count = 0;
}

static void step_offer(struct name *name)
{
	struct vyoma_control control = { { name->text[0] },
					 .op = VYOMA_CONTROL_HAND_OVER,
					 .value = INT_MAX };
	int ret = ioctl(admin, VYOMA_IOC_CONTROL, &control);

	if (!runs(name->holder)) {
		CHECK(ret < 0 && errno == ESRCH);
		step_die(name->heir);
		return;
	}
	CHECK(!ret);
	name->old = name->holder;
	name->holder = name->heir;
	name->heir = NULL;
	name->offered = true;
	push(&name->old->inbox, (struct line){ .kind = OWN, .text = VYOMA_LINE_OFFER });
}

/* Moves a name on from wherever it is in its life. */
static void step_name(struct name *name)
{
	struct line state = { .kind = OWN };

	if (name->old && name->offered && below(2)) {
		say(name->old->fd, "@supervisor: state %u\n", ++serial);
		sprintf(state.text, VYOMA_LINE_STATE "%u", serial);
		push(&name->state, state);
	} else if (name->old && name->offered) {
		say(name->old->fd, "@supervisor: done\n");
		take_over(name);
	} else if (name->old) {
		step_die(name->old);
	} else if (name->heir) {
		step_offer(name);
	} else if (!runs(name->holder) || !below(3)) {
		step_spawn(name);
	}
}

/* A dead heir's messages count as closed only when the later apps, which have its file, are dead. */
static bool counts_agree(const struct name *name)
{
	struct vyoma_status status = { { name->text[0] } };

	CHECK(!ioctl(admin, VYOMA_IOC_STATUS, &status));
	CHECK(status.pid == name->holder->pid && status.deaths == name->deaths);
	for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
		if (reason != VYOMA_DROP_CLOSED &&
		    status.dropped_out[reason] != name->drops[reason])
			return false;
	return true;
}

/* What a dead app left is counted in the background. */
static void compare_counts(const struct name *name)
{
	for (int tries = 0; runs(name->holder) && !counts_agree(name); tries++) {
		CHECK(tries < 2000);
		usleep(5000);
	}
}

TEST(the_kernel_does_what_the_model_does)
{
	admin = open_device();
	supervisor = ioctl(admin, VYOMA_IOC_SUPERVISE, 0);
	set_blocking(supervisor, false);

	for (int step = 0; step < STEPS; step++) {
		struct name *name = &PICK(names);
		struct instance *app = below(2) ? name->holder : name->old ?: name->heir;
		unsigned int dice = below(100);

		app = app ?: name->holder;
		if (dice < 8)
			step_name(name);
		else if (!runs(app))
			continue;
		else if (dice < 10)
			step_die(app);
		else if (dice < 45)
			step_send(app);
		else
			step_read(app);
		compare_counts(name);
	}
	TH_LOG("%u lines read, %u passed on, %u handovers", lines_read, inherited, handovers);
	EXPECT_TRUE(lines_read > 500 && inherited > 20 && handovers > 5);

	for (struct name *name = names; name < names + NAMES; name++) {
		if (name->heir || name->old)
			step_die(name->heir ?: name->old);
		if (runs(name->holder))
			step_die(name->holder);
	}
}

TEST_HARNESS_MAIN
