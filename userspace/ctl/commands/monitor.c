// SPDX-License-Identifier: MIT
/* monitor: events and messages, as they happen. */

#include <linux/vyoma_link.h>

#include "ctl/commands/monitor.h"
#include "ctl/view/print.h"
#include "ctl/view/request.h"
#include "lib/base/text.h"
#include "lib/client/endpoint.h"
#include "lib/client/monitor.h"

/* With nothing in it, it lets all pass. */
struct filter {
	struct vyoma_strings names, patterns;
};

static void print_seen(const struct vyoma_seen *seen, bool json)
{
	static const char *const types[] = { "event", "message", "gap" };
	__cleanup(freep) char *shown = vyoma_escape(seen->text, seen->len);
	__cleanup(freep) char *head = vyoma_seen_head(seen);
	const char *step = vyoma_step_word(seen->step);

	if (json)
		json_print_line(json_pack("{s:s,s:s,s:s,s:s*,s:s*,s:o}", "type", types[seen->type],
					  "name", seen->name, "to", seen->to, "step", step, "tag",
					  step ? seen->tag : NULL, "text",
					  json_text(seen->text, seen->len)));
	else if (seen->type == VYOMA_SEEN_MESSAGE)
		printf("%s%s\n", head, shown);
	else
		puts(seen->type == VYOMA_SEEN_EVENT ?
			     shown :
			     "gap: some were lost, as this monitor fell behind");
	if (fflush(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

static void filter_clear(struct filter *filter)
{
	vyoma_strings_clear(&filter->names);
	vyoma_strings_clear(&filter->patterns);
}

static struct filter filter_of(const struct request *req)
{
	struct filter filter = {};

	for (int i = 0; i < req->arg_count; i++)
		if (req->args[i][0] == '/')
			vyoma_strings_add(&filter.patterns, pattern_arg(req->args[i] + 1).text);
		else
			vyoma_strings_add(&filter.names, peer_arg(req, i).text);
	return filter;
}

static bool any_matches(const struct vyoma_strings *patterns, const char *topic)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (vyoma_pattern_covers(patterns->items[i], topic))
			return true;
	return false;
}

/* Subscriptions change, so this asks each time. An endpoint left open would pin the module. */
static bool any_subscribes(const struct vyoma_strings *names, const char *topic)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings patterns = {};
	__cleanup(closep) int endpoint = names->count ? vyoma_endpoint_open() : -1;

	for (size_t i = 0; endpoint >= 0 && i < names->count; i++)
		if (!strchr(names->items[i], '@'))
			must(vyoma_endpoint_subscriptions(endpoint, names->items[i], &patterns));
	return any_matches(&patterns, topic);
}

static bool is_wanted(const struct vyoma_seen *seen, const struct filter *filter)
{
	const struct vyoma_strings *names = &filter->names;

	if (!(names->count + filter->patterns.count) || seen->type == VYOMA_SEEN_GAP ||
	    vyoma_strings_has(names, seen->name) || vyoma_strings_has(names, seen->to))
		return true;
	if (vyoma_strings_has(names, VYOMA_LINK_NAME) &&
	    (strchr(seen->name, '@') || strchr(seen->to, '@')))
		return true;
	if (seen->to[0] != '/')
		return names->count && !strcmp(seen->to, "broadcast");
	return any_matches(&filter->patterns, seen->to + 1) ||
	       (seen->type == VYOMA_SEEN_MESSAGE && any_subscribes(names, seen->to + 1));
}

int ctl_monitor(const struct request *req)
{
	__cleanup(filter_clear) struct filter filter = filter_of(req);
	struct vyoma_watch *watch;
	struct vyoma_seen seen;
	int error;

	error = vyoma_watch_new(&watch,
				VYOMA_WATCH_EVENTS |
					(req->options & OPT_EVENTS ? 0 : VYOMA_WATCH_MESSAGES));
	if (error == -EPERM)
		errx(EXIT_FAILURE, "%s, or with --events", vyoma_error());
	must(error);
	while (vyoma_ms_until(req->deadline) &&
	       (error = vyoma_watch_next(watch, &seen, vyoma_ms_until(req->deadline))) !=
		       -ETIMEDOUT) {
		must(error);
		if (is_wanted(&seen, &filter))
			print_seen(&seen, req->options & OPT_JSON);
	}
	vyoma_watch_free(watch);
	return 0;
}
