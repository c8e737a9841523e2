// SPDX-License-Identifier: MIT
/*
 * Random steps of a few apps, made in the kernel and in the model of the contract in model/.
 * The two must agree on every byte that is read, every count and every death. No inbox fills,
 * and a deadline is either far off or waited for. VYOMA_SEED picks another run.
 */

#include <limits.h>
#include <linux/vyoma_supcmd.h>
#include <linux/vyoma_text.h>

#include <kselftest_harness.h>

#include "helpers.h"
#include "model/model.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1400 /* for the debug kernel, under emulation */

#define STEPS 8000
#define FAR_OFF "4000000000" /* milliseconds */
#define UNSENT_MAX 200 /* lines of an heir, which must not come to block */

static const char *const patterns[] = { "#",   "#", "a/#", "+/x", "a/+",   "+",
					"b/#", "a", "a/x", "a/y", "+/+/z", "+/+/#" };

static int admin, supervisor;
static struct call *shown[8]; /* the latest calls whose ids are known */

/* Writes it whole, or cut at any byte. */
static void tell(struct instance *app, const char *text)
{
	size_t cut = below(4) ? 0 : below(strlen(text));

	if (cut)
		say(app->fd, "%.*s", (int)cut, text);
	say(app->fd, "%s", text + cut);
}

static struct line line_new(struct instance *from, enum kind kind)
{
	int width = from->waiting || below(8) ? 0 : (int)below(below(16) ? 300 : 20000);

	return (struct line){ kind, from, text_of("%0*u", width, next_serial()), &PICK(names),
			      (int)below(TOPICS) };
}

static const char *spelling(const struct line *line)
{
	switch (line->kind) {
	case NAMED:
		return text_of("@%s: %s\n", line->to->text, line->text);
	case TOPIC:
		return text_of("@/%s: %s\n", topics[line->topic], line->text);
	case CALL:
		return text_of("@%s?%s: %s\n", line->to ? line->to->text : "broadcast",
			       line->call->tag, line->text);
	case ANSWER:
		return text_of("@%s#%llu: %s\n", line->to->text, line->call->id, line->text);
	default:
		return text_of("@%s: %s\n", line->kind == REPLY ? "reply" : "broadcast",
			       line->text);
	}
}

static bool may_send(const struct instance *app)
{
	const struct line *line;
	int count = 0;

	TAILQ_FOREACH(line, &app->unsent, node)
		count++;
	return !app->waiting || count < UNSENT_MAX;
}

static void step_send(struct instance *app)
{
	struct line line = line_new(app, below(CALL));

	if (line.kind == REPLY && is_orphan(app->answering))
		return;
	tell(app, spelling(&line));
	route(line);
}

/*
 * Readers follow a run of broadcasts or topic lines with no post for each. So one app goes on
 * with its run while all other steps happen in between, and sends some lines in one write.
 */
static void step_run(struct instance *other)
{
	static struct line run;
	char *text;
	size_t size;
	FILE *lines;

	if (!runs(run.from) || !below(20))
		run = line_new(other, below(3) ? TOPIC : BROADCAST);
	if (!may_send(run.from))
		return;
	lines = open_memstream(&text, &size);
	for (unsigned int count = 1 + below(below(30) ? 3 : 100); count; count--) {
		run.text = line_new(run.from, run.kind).text;
		run.topic = below(6) ? run.topic : (int)below(TOPICS);
		fputs(spelling(&run), lines);
		route(run);
	}
	fclose(lines);
	tell(run.from, text);
	free(text);
}

/* Returns whether there was anything. */
static bool read_once(struct instance *app, size_t size)
{
	static char got[8 << 20];
	const struct line *first = TAILQ_FIRST(&app->inbox);
	struct call *call = first && first->kind == CALL ? first->call : NULL;
	ssize_t len = read(app->fd, got, size ?: sizeof(got) - 1);

	app->buffered = 0;
	CHECK(len > 0 || (len < 0 && errno == EAGAIN));
	if (len < 0)
		return false;
	got[len] = '\0';
	check_read(app, got, len);
	give_kept_if_due(app);
	if (call && call->id)
		PICK(shown) = call;
	return true;
}

/* An heir can read until the offer, if only Vyoma's own lines. */
static void step_read(struct instance *app)
{
	bool readable = has_input(app) && !(app->waiting && app == app->name->holder);

	if (app->retired) {
		/* What a dead heir could not take stays, and the outcomes in that can be read. */
		if (TAILQ_EMPTY(&app->inbox) && TAILQ_EMPTY(&app->failures)) {
			CHECK(!read(app->fd, &(char){ 0 }, 1));
			app->buffered = 0;
		}
		return;
	}
	if (readable && TAILQ_EMPTY(&app->inbox))
		CHECK(polls(app->fd, POLLIN, 10000 * slowdown()));
	CHECK(read_once(app, below(4) || !is_foreseen(app) ? 0 : 1 + below(12)) == readable);
}

static void step_drain(struct instance *app)
{
	while (!app->waiting && !app->retired && !TAILQ_EMPTY(&app->inbox))
		step_read(app);
}

static struct line call_line(struct instance *app)
{
	struct line line = line_new(app, CALL);

	/* Tags come back as they were typed, and need not differ. */
	line.call =
		call_new(app, text_of("Tag_%0*u", below(30) ? 1 : 28 + (int)below(2), below(50)));
	if (!below(30))
		line.to = NULL;
	return line;
}

static void send_call(struct line line)
{
	tell(line.from, spelling(&line));
	if (strlen(line.call->tag) > VYOMA_TAG_MAX)
		call_refuse(line, VYOMA_DROP_TOO_LONG);
	else
		route(line);
}

static void step_call(struct instance *app)
{
	send_call(call_line(app));
}

/* Mostly by the one who is to answer, but any app may try, and with any name. */
static void step_answer(struct instance *app)
{
	struct call *call = PICK(shown);
	struct line line;

	if (!call || is_orphan(call))
		return;
	line = line_new(call->reader && below(4) ? call->reader : app, ANSWER);
	line.call = call;
	if (below(8))
		line.to = call->caller->name;
	tell(line.from, spelling(&line));
	route(line);
}

static void step_subscribe(struct instance *app)
{
	const char *pattern = PICK(patterns);
	bool ends = !below(3);

	if (ends && app->subscription_count && below(4))
		pattern = app->subscriptions[below(app->subscription_count)].pattern;
	tell(app, text_of("@supervisor: %ssubscribe %s\n", ends ? "un" : "", pattern));
	(ends ? unsubscribe : subscribe)(app, pattern);
}

static void step_timer(struct instance *app)
{
	static const char *const commands[] = { [OFF] = "cancel",
						[DISTANT] = ("every " FAR_OFF),
						[ONCE] = "after 0",
						[EVERY] = "every 1" };
	unsigned int tag = below(TIMERS);

	app->timers[tag] = app->timers[tag] == EVERY ? below(EVERY) : below(EVERY + !below(3));
	tell(app, text_of("@supervisor: %s T%u\n", commands[app->timers[tag]], tag));
}

/* How many lines of @name wait in some inbox to be counted as denied, or as unread. */
static unsigned int barred_from(const struct name *name)
{
	unsigned int lines = 0;

	for (const struct name *each = names; each < names + NAMES; each++)
		lines += each->holder->barred[name - names] +
			 (each->old ? each->old->barred[name - names] : 0);
	return lines;
}

/* A dead heir's messages count as closed only when the later apps, which have its file, are dead. */
static const char *drops_differ(const struct name *name)
{
	struct vyoma_status status = { { name->text[0] } };
	const __u64 *drops = status.dropped_out;
	unsigned long long sum = name->drops[VYOMA_DROP_DENIED] + name->drops[VYOMA_DROP_UNREAD];

	CHECK(!ioctl(admin, VYOMA_IOC_STATUS, &status));
	CHECK(status.deaths == name->deaths &&
	      (name->holder->dead || status.pid == name->holder->pid));
	for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
		if (reason != VYOMA_DROP_CLOSED && reason != VYOMA_DROP_DENIED &&
		    (reason == VYOMA_DROP_UNREAD ? drops[reason] < name->drops[reason] :
						   drops[reason] != name->drops[reason]))
			return vyoma_drop_word(reason);
	sum -= drops[VYOMA_DROP_DENIED] + drops[VYOMA_DROP_UNREAD];
	return sum > barred_from(name) ? "denied" : NULL;
}

static const char *usage_differs(const struct name *name)
{
	const struct instance *app = name->holder;
	struct vyoma_usage usage = { { name->text[0] } };
	unsigned int topics_kept = 0, timers = 0;

	CHECK(!ioctl(admin, VYOMA_IOC_USAGE, &usage));
	for (int i = 0; i < TOPICS; i++)
		topics_kept += kept[i].publisher == name;
	for (int i = 0; i < TIMERS; i++)
		timers += runs(app) && app->timers[i] != OFF;
	CHECK(usage.published == name->usage.published && usage.unheard == name->usage.unheard);
	CHECK(usage.calls_made == name->usage.calls_made);
	CHECK(usage.calls_answered == name->usage.calls_answered);
	CHECK(usage.subscriptions == (keeps_lines(app) ? app->subscription_count : 0));
	CHECK(usage.kept == topics_kept && usage.timers == timers);
	if (runs(app) &&
	    (usage.calls < app->lineage->open_calls || usage.calls > app->lineage->unread_calls))
		return "calls";
	return usage.calls_failed - name->usage.calls_failed > orphans_of(name) ? "calls_failed" :
										  NULL;
}

/* What a dead app left is counted in the background, and calls fail there. */
static void compare_counts(const struct name *name)
{
	const char *what;

	for (int tries = 0; (what = usage_differs(name) ?: drops_differ(name)); tries++) {
		if (tries == 2000)
			errx(1, "the count '%s' of %s is not the model's", what, name->text);
		usleep(5000);
	}
}

static void compare_kept(void)
{
	static char text[VYOMA_TEXT_MAX];
	struct vyoma_kept line = {};

	for (int topic = 0; topic <= TOPICS; topic++) {
		struct vyoma_kept next = { .text = (uintptr_t)text, .text_size = sizeof(text) };

		if (topic < TOPICS && !kept[topic].publisher)
			continue;
		memcpy(next.topic, line.topic, sizeof(next.topic));
		line = next;
		CHECK(!ioctl(admin, VYOMA_IOC_KEPT, &line) == (topic < TOPICS));
		if (topic == TOPICS)
			break;
		text[line.text_len] = '\0';
		CHECK(!strcmp(line.topic, topics[topic]) && !strcmp(text, kept[topic].text) &&
		      !strcmp(line.publisher, kept[topic].publisher->text));
	}
}

/* A callee with nothing else to read may get to the call in time. It does not answer in time. */
static void step_hasty_call(struct instance *app)
{
	struct line line = call_line(app);
	struct instance *callee = line.to ? line.to->holder : NULL;
	bool reads = callee && !callee->dead && !callee->waiting && !has_input(callee) &&
		     callee != app;

	if (app->waiting || orphans_of(app->name))
		return;
	say(app->fd, "@supervisor: deadline %d\n", reads ? 5 * slowdown() : 1);
	send_call(line);
	if (reads)
		read_once(callee, 0);
	call_expire(line.call);
	say(app->fd, "@supervisor: deadline " FAR_OFF "\n");
	compare_counts(app->name);
}

/* What an heir has said goes out in the background, or at its next line. */
static void let_heir_begin(const struct instance *heir)
{
	if (!heir->dead)
		say(heir->fd, "@supervisor: ready\n");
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
	kill_app(app->pid);
	close(app->fd);
	expect_one_notice(app->name);
	if (app == app->name->old && app->name->offered)
		let_heir_begin(app->name->holder);
	die(app);
}

/*
 * A line that one holder may not hear can wait in its inbox until it reads that far, and so could
 * reach a later holder that may. The manual allows either, so the model keeps clear of that.
 */
static void choose_grants(struct instance *app)
{
	const struct instance *before = app->name->holder;

	for (int i = 0; before && i < NAMES; i++) {
		if (before->barred[i]) {
			memcpy(app->grants, before->grants, sizeof(app->grants));
			return;
		}
	}
	for (unsigned int i = below(12) ? 0 : GRANTS_MAX; i < GRANTS_MAX; i++) {
		snprintf(app->grants[i].pattern, VYOMA_NAME_SIZE, "%s", PICK(patterns));
		app->grants[i].uses = 1 + below(VYOMA_GRANT_USES);
	}
}

static unsigned int any_flags(void)
{
	return VYOMA_APP_STDIO | (below(2) ? VYOMA_APP_HOLD : 0) |
	       (below(2) ? 0 : VYOMA_APP_SHOW_SENDER);
}

static void step_spawn(struct name *name)
{
	struct instance *app = instance_new(name, any_flags());

	if (runs(name->holder) || !below(3))
		app->flags |= VYOMA_APP_HEIR;
	choose_grants(app);
	app->pid = idle_app_granted((struct vyoma_register){ { name->text[0] },
							     .flags = app->flags,
							     .inbox = VYOMA_INBOX_MAX },
				    app->grants, &app->fd);
	set_blocking(app->fd, false);
	say(app->fd, "@supervisor: deadline " FAR_OFF "\n");
	spawn(app);
}

static int control(const struct name *name, struct vyoma_control request)
{
	request.name[0] = name->text[0];
	return ioctl(admin, VYOMA_IOC_CONTROL, &request);
}

static void step_reserve(struct name *name)
{
	struct instance *app = instance_new(name, any_flags());

	app->dead = app->held = true;
	choose_grants(app);
	grant(admin, app->grants);
	CHECK(!control(name, (struct vyoma_control){ .op = VYOMA_CONTROL_RESERVE,
						     .inbox = VYOMA_INBOX_MAX,
						     .flags = app->flags }));
	spawn(app);
}

static void step_offer(struct name *name)
{
	int ret = control(name,
			  (struct vyoma_control){ .op = VYOMA_CONTROL_HAND_OVER, .ms = INT_MAX });

	CHECK(runs(name->holder) ? !ret : ret < 0 && errno == ESRCH);
	if (ret)
		step_die(name->heir);
	else
		offer(name);
}

/* Moves a name on from wherever it is in its life. */
static void step_name(struct name *name)
{
	if (name->old && name->offered && below(2)) {
		unsigned int serial = next_serial();

		say(name->old->fd, "@supervisor: state %u\n", serial);
		push(&name->state,
		     (struct line){ OWN, .text = text_of(VYOMA_LINE_STATE "%u", serial) });
	} else if (name->old && name->offered) {
		say(name->old->fd, "@supervisor: done\n");
		let_heir_begin(name->holder);
		take_over(name, true);
	} else if (name->old) {
		step_die(name->old);
	} else if (name->heir) {
		step_offer(name);
	} else if (name->holder->held && !below(8)) {
		CHECK(!control(name, (struct vyoma_control){ .op = VYOMA_CONTROL_RELEASE }));
		release(name);
	} else if (name->holder->dead && !below(6)) {
		step_reserve(name);
	} else if (name->holder->dead || !below(3)) {
		step_spawn(name);
	}
}

static void step_app(struct instance *app)
{
	static const struct {
		void (*make)(struct instance *app);
		unsigned int weight;
	} steps[] = {
		{ step_read, 89 }, { step_drain, 8 },	   { step_send, 36 },
		{ step_run, 20 },  { step_call, 16 },	   { step_answer, 10 },
		{ step_timer, 5 }, { step_subscribe, 11 }, { step_hasty_call, 2 },
		{ step_die, 3 },
	};
	unsigned int dice = below(200), i = 0;

	for (; dice >= steps[i].weight; i++)
		dice -= steps[i].weight;
	(may_send(app) ? steps[i].make : step_read)(app);
}

TEST(the_kernel_does_what_the_model_does)
{
	admin = open_device();
	supervisor = ioctl(admin, VYOMA_IOC_SUPERVISE, 0);
	set_blocking(supervisor, false);
	for (struct name *name = names; name < names + NAMES; name++)
		step_reserve(name);

	for (int step = 0; step < STEPS; step++) {
		struct name *name = &PICK(names);
		struct instance *app = below(2) ? name->holder : name->old ?: name->heir;

		app = app ?: name->holder;
		if (below(100) < 7)
			step_name(name);
		else if (runs(app))
			step_app(app);
		/* Not each time, since STATUS makes a reader catch up with a run. */
		if (!below(3))
			compare_counts(name);
		if (!below(30))
			compare_kept();
	}
	TH_LOG("read: %u by name, %u of topics, %u kept, %u calls, %u answers, %u failures, %u ticks",
	       tally.read[NAMED], tally.read[TOPIC], tally.kept, tally.read[CALL],
	       tally.read[ANSWER], tally.failures, tally.ticks);
	TH_LOG("%u handovers; %u lines and %u calls passed on, %u barred, %u withdrawn",
	       tally.handovers, tally.inherited, tally.passed_calls, tally.barred, tally.withdrawn);
	for (int kind = NAMED; kind <= ERROR; kind++)
		EXPECT_LT(10, tally.read[kind]);
	EXPECT_TRUE(tally.kept && tally.failures && tally.ticks && tally.withdrawn);
	EXPECT_TRUE(tally.inherited > 20 && tally.handovers > 5 && tally.passed_calls &&
		    tally.barred);

	for (struct name *name = names; name < names + NAMES; name++) {
		if (name->heir || name->old)
			step_die(name->heir ?: name->old);
		if (runs(name->holder))
			step_die(name->holder);
		CHECK(!control(name, (struct vyoma_control){ .op = VYOMA_CONTROL_RELEASE }));
		release(name);
	}
	for (struct name *name = names; name < names + NAMES; name++)
		compare_counts(name);
}

TEST_HARNESS_MAIN
