// SPDX-License-Identifier: GPL-2.0
/* The line commands: what "@supervisor: COMMAND" does. */

#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/timekeeping.h>
#include <linux/vyoma_text.h>

#include "inbox/inbox.h"
#include "inbox/log.h"
#include "inbox/timer.h"
#include "inbox/view.h"
#include "names/focus.h"
#include "names/handover.h"
#include "names/kill.h"
#include "names/lifecycle.h"
#include "names/table.h"
#include "names/watch.h"
#include "route/builtin.h"
#include "route/command.h"
#include "topics/replay.h"
#include "topics/subscriptions.h"

#define NAME "the name of an app"
#define LEVELS "error, warn, info or debug"
#define TAG "a tag of up to 32 letters, digits or '-'"

/* Each subscription adds kept lines whatever room there is, so an app has to read them at times. */
#define KEPT_UNREAD_MAX SZ_16M

struct request {
	struct vyoma_endpoint *ep;
	struct vyoma_name name; /* the argument, if that is a word that could be a name */
	const char *text; /* all after the command and one space */
	size_t len;
	const char *arg, *end; /* what is left of that, without the spaces around it */
	const char *word;
};

#define answer(ep, ...) vyoma_command_answer((ep)->app, __VA_ARGS__)
#define fail(ep, ...) vyoma_command_fail((ep)->app, __VA_ARGS__)

static const char *skip(const char *text, const char *end, bool spaces)
{
	while (text < end && !!isspace(*text) == spaces)
		text++;
	return text;
}

static int compare_names(const void *a, const void *b)
{
	const struct vyoma_app *const *x = a, *const *y = b;

	return strcmp((*x)->name.text, (*y)->name.text);
}

static void do_list(struct request *req)
{
	/* The slack is for apps that start during the walk. */
	size_t max = vyoma_app_count() + 64, count = 0, len = VYOMA_PREFIX_SIZE, i;
	struct vyoma_app **apps = kvmalloc_array(max, sizeof(*apps), GFP_KERNEL_ACCOUNT);
	unsigned long id = 0;
	char *line = NULL;

	if (apps)
		count = vyoma_names_running(&id, apps, max);
	for (i = 0; i < count; i++)
		len += apps[i]->name.len + 1;
	if (apps)
		line = kvmalloc(len, GFP_KERNEL_ACCOUNT);
	if (line) {
		sort(apps, count, sizeof(*apps), compare_names, NULL);
		len = sprintf(line, "%s", req->ep->app->reply_prefix);
		for (i = 0; i < count; i++)
			/* An app that restarts during the walk is met twice. */
			if (!i || compare_names(&apps[i - 1], &apps[i]))
				len += sprintf(line + len, i ? "|%s" : "%s", apps[i]->name.text);
		vyoma_inbox_tell(req->ep->app, line, len, GFP_KERNEL_ACCOUNT);
	} else {
		fail(req->ep, "out of memory");
	}
	while (count--)
		vyoma_app_put(apps[count]);
	kvfree(line);
	kvfree(apps);
}

static void do_ping(struct request *req)
{
	answer(req->ep, "pong %lld", ktime_to_ms(ktime_get_real()));
}

static void do_uptime(struct request *req)
{
	char text[VYOMA_DURATION_SIZE];

	/* ktime_get_boottime_seconds() lags by a tick, and could be behind /proc/uptime. */
	vyoma_duration_text(text, div_u64(ktime_get_boottime_ns(), NSEC_PER_SEC));
	answer(req->ep, "up %s", text);
}

static void do_version(struct request *req)
{
	answer(req->ep, "Vyoma " VYOMA_RELEASE);
}

static void do_ready(struct request *req)
{
	vyoma_names_ready(req->ep->app);
}

static void do_kill(struct request *req)
{
	struct vyoma_app *victim = vyoma_names_find_app(&req->name), *killer = req->ep->app;

	if (!victim || READ_ONCE(victim->gone) ||
	    vyoma_kill(victim, SIGKILL, killer->role == VYOMA_ROLE_APP ? killer->name.text : NULL))
		fail(req->ep, "%s is not running", req->name.text);
	vyoma_app_put(victim);
}

static void do_watch(struct request *req)
{
	int err = vyoma_watch_add(req->ep, &req->name);

	if (err == -ENOSPC)
		fail(req->ep, "an app can watch at most %d names", VYOMA_WATCHES_MAX);
	else if (err)
		fail(req->ep, "out of memory");
}

static void do_loglevel(struct request *req)
{
	int level = vyoma_level_parse(req->name.text);

	if (level < 0)
		fail(req->ep, "loglevel needs " LEVELS);
	else
		vyoma_log_level(req->ep->app, level);
}

static void do_focus(struct request *req)
{
	struct vyoma_app *app = vyoma_names_find_app(&req->name);
	int err = app ? vyoma_focus_set(app) : -ESRCH;

	if (err)
		fail(req->ep, "%s %s", req->name.text,
		     err == -ESRCH ? "is not running" : "lacks the stdio grant");
	vyoma_app_put(app);
}

static void pass(struct request *req, enum vyoma_op op)
{
	const char *why = vyoma_command_pass(req->ep->app, op, &req->name);

	if (why)
		fail(req->ep, "%s", why);
}

static void do_spawn(struct request *req)
{
	pass(req, VYOMA_OP_SPAWN);
}

static void do_restart(struct request *req)
{
	pass(req, VYOMA_OP_RESTART);
}

static void report_handover(struct request *req, int err)
{
	if (err == -ESRCH)
		fail(req->ep, "no handover is under way: wait for " VYOMA_LINE_OFFER);
	else if (err == -E2BIG)
		fail(req->ep, "the state is more than 1 MiB or %d lines, so none of it is kept",
		     VYOMA_STATE_LINES_MAX);
	else if (err)
		fail(req->ep, "out of memory, so none of the state is kept");
}

static void do_state(struct request *req)
{
	report_handover(req, vyoma_handover_state(req->ep, req->text, req->len));
}

static void do_done(struct request *req)
{
	report_handover(req, vyoma_handover_done(req->ep));
}

static bool take_pattern(struct request *req, struct vyoma_pattern *pattern)
{
	const char *why = vyoma_pattern_parse(pattern, req->arg, req->end - req->arg);

	if (why)
		fail(req->ep, "%s needs a pattern: %s", req->word, why);
	return !why;
}

static void do_subscribe(struct request *req)
{
	struct vyoma_app *app = req->ep->app;
	struct vyoma_pattern pattern;
	int err;

	if (!take_pattern(req, &pattern))
		return;
	if (!(vyoma_topics_uses(app->topics, pattern.text, strlen(pattern.text)) &
	      VYOMA_GRANT_SUBSCRIBE)) {
		fail(req->ep, "the subscribe grant does not cover %s", pattern.text);
		return;
	}
	if (vyoma_inbox_shed_kept(app) > KEPT_UNREAD_MAX) {
		fail(req->ep, "too many kept lines are unread: read them, and subscribe then");
		return;
	}
	vyoma_replay_if_due(app);
	err = vyoma_subscribe(app->topics, &pattern);
	if (err == -E2BIG)
		fail(req->ep, "an app can subscribe to at most %d patterns", VYOMA_PATTERNS_MAX);
	else if (err)
		fail(req->ep, "out of memory");
	else
		vyoma_replay_more(app);
}

static void do_unsubscribe(struct request *req)
{
	struct vyoma_topics *topics = req->ep->app->topics;
	struct vyoma_pattern pattern;

	if (take_pattern(req, &pattern) && (!topics || vyoma_unsubscribe(topics, &pattern)))
		fail(req->ep, "not subscribed to %s: give the pattern as it was subscribed to",
		     pattern.text);
}

/* Takes a word that is a number of milliseconds. */
static bool take_ms(struct request *req, u32 least, u32 *ms)
{
	const char *at = req->arg, *end = skip(at, req->end, false);
	u64 value = 0;

	for (; at < end && isdigit(*at) && value <= U32_MAX; at++)
		value = 10 * value + *at - '0';
	if (at == req->arg || at < end || value < least || value > U32_MAX) {
		fail(req->ep, "%s needs whole milliseconds, from %u to %u", req->word, least,
		     U32_MAX);
		return false;
	}
	req->arg = skip(end, req->end, true);
	*ms = value;
	return true;
}

/* Whether all that is left is a tag. */
static bool is_tag(struct request *req)
{
	if (vyoma_name_parse(&req->name, req->arg, req->end - req->arg) &&
	    req->name.len <= VYOMA_TAG_MAX)
		return true;
	fail(req->ep, "%s needs " TAG, req->word);
	return false;
}

static void do_deadline(struct request *req)
{
	u32 ms;

	if (!take_ms(req, 1, &ms))
		return;
	if (req->arg < req->end)
		fail(req->ep, "deadline takes only a number of milliseconds");
	else
		req->ep->message.deadline_ms = ms;
}

static void set_timer(struct request *req, bool repeats)
{
	int err;
	u32 ms;

	if (!take_ms(req, repeats, &ms) || !is_tag(req))
		return;
	err = vyoma_timer_set(req->ep->app, req->arg, req->name.len, ms, repeats);
	if (err == -ENOSPC)
		fail(req->ep, "an app can have at most %d timers: cancel one", VYOMA_TIMERS_MAX);
	else if (err)
		fail(req->ep, "out of memory");
}

static void do_after(struct request *req)
{
	set_timer(req, false);
}

static void do_every(struct request *req)
{
	set_timer(req, true);
}

static void do_cancel(struct request *req)
{
	if (is_tag(req))
		vyoma_timer_cancel(req->ep->app, req->arg, req->name.len);
}

static const struct command {
	const char *word;
	void (*run)(struct request *req);
	const char *argument;
	bool needs_shell;
	bool takes_text;
} commands[] = {
	{ "list", do_list },
	{ "apps", do_list },
	{ "ping", do_ping },
	{ "uptime", do_uptime },
	{ "version", do_version },
	{ "ready", do_ready },
	{ "state", do_state, .takes_text = true },
	{ "done", do_done },
	{ "watch", do_watch, NAME },
	{ "subscribe", do_subscribe, .takes_text = true },
	{ "unsubscribe", do_unsubscribe, .takes_text = true },
	{ "deadline", do_deadline, .takes_text = true },
	{ "after", do_after, .takes_text = true },
	{ "every", do_every, .takes_text = true },
	{ "cancel", do_cancel, .takes_text = true },
	{ "loglevel", do_loglevel, LEVELS },
	{ "focus", do_focus, NAME, .needs_shell = true },
	{ "kill", do_kill, NAME, .needs_shell = true },
	{ "spawn", do_spawn, NAME, .needs_shell = true },
	{ "restart", do_restart, NAME, .needs_shell = true },
};

void vyoma_builtin(struct vyoma_endpoint *ep, const char *text, size_t len)
{
	const char *end = text + len, *word = skip(text, end, true), *arg = skip(word, end, false);
	struct request req = { .ep = ep };
	const struct command *cmd;
	struct vyoma_name verb;

	/* Only what reads as a name is ever echoed. */
	if (!vyoma_name_parse(&verb, word, arg - word)) {
		fail(ep, "unknown command");
		return;
	}
	req.text = arg + (arg < end);
	req.len = end - req.text;
	arg = skip(arg, end, true);
	while (end > arg && isspace(end[-1]))
		end--;
	req.arg = arg;
	req.end = end;
	req.word = verb.text;

	for (cmd = commands; cmd < commands + ARRAY_SIZE(commands); cmd++) {
		if (strcmp(cmd->word, verb.text))
			continue;
		if (cmd->needs_shell && !(ep->app->flags & VYOMA_APP_SHELL))
			fail(ep, "%s needs the shell grant", cmd->word);
		else if (cmd->argument && !vyoma_name_parse(&req.name, arg, end - arg))
			fail(ep, "%s needs %s", cmd->word, cmd->argument);
		else if (!cmd->argument && !cmd->takes_text && arg != end)
			fail(ep, "%s takes no argument", cmd->word);
		else
			cmd->run(&req);
		return;
	}
	fail(ep, "unknown command %s", verb.text);
}
