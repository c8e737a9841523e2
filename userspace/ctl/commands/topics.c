// SPDX-License-Identifier: MIT
/* pub, sub and topics. */

#include <linux/vyoma_text.h>
#include <poll.h>
#include <signal.h>

#include "ctl/commands/topics.h"
#include "ctl/view/apps.h"
#include "ctl/view/print.h"
#include "ctl/view/usage.h"
#include "lib/base/text.h"
#include "lib/client/endpoint.h"
#include "lib/config/patterns.h"

/* With --timeout 0, sub prints the lines that are waiting. A flood keeps it no longer than this. */
#define DRAIN_MS 1000

int ctl_pub(const struct request *req)
{
	__cleanup(freep) char *text = text_args(req, 1);
	struct vyoma_pattern topic;

	if (vyoma_parse_topic(&topic, req->args[0]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	must(vyoma_publish(topic.text, text, vyoma_ms_until(req->deadline)));
	return 0;
}

/* Fails with -EPIPE once nobody reads our output, so "sub | head" need not wait for a line. */
static int await_line(struct vyoma_subscription *sub, struct vyoma_published *line,
		      int64_t deadline)
{
	struct pollfd fds[] = { { .fd = vyoma_subscription_fd(sub), .events = POLLIN },
				{ .fd = STDOUT_FILENO } };
	int error;

	while ((error = vyoma_subscription_next(sub, line, 0)) == -ETIMEDOUT) {
		if (!poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(deadline)))
			break;
		if (fds[1].revents)
			return -EPIPE;
	}
	return error;
}

/* Returns whether anyone still reads. */
static bool print_published(const struct vyoma_published *line, bool json)
{
	if (json) {
		json_print_line(json_pack("{s:s,s:o}", "topic", line->topic, "text",
					  json_text(line->text, line->len)));
	} else {
		fputs(line->topic, stdout);
		putchar(' ');
		print_app_line(line->text, line->len);
	}
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	if (errno != EPIPE)
		err(EXIT_FAILURE, "cannot write the output");
	clearerr(stdout);
	return false;
}

int ctl_sub(const struct request *req)
{
	size_t wanted = req->options & OPT_COUNT ? req->count : SIZE_MAX, got = 0;
	int64_t end = vyoma_ms_until(req->deadline) ? req->deadline : vyoma_deadline(DRAIN_MS);
	struct vyoma_subscription *sub;
	struct vyoma_published line;
	int error = 0;

	for (int i = 0; i < req->arg_count; i++)
		pattern_arg(req->args[i]);
	must(vyoma_subscription_new(&sub, (const char *const *)req->args, req->arg_count));
	signal(SIGPIPE, SIG_IGN);
	for (; got < wanted && !error; got += !error) {
		error = vyoma_ms_until(end) ? await_line(sub, &line, req->deadline) : -ETIMEDOUT;
		if (!error && !print_published(&line, req->options & OPT_JSON))
			error = -EPIPE;
	}
	vyoma_subscription_free(sub);
	if (error == -ETIMEDOUT && req->options & OPT_COUNT)
		errx(EXIT_FAILURE, "only %zu of %zu lines came in time: see 'vyomactl topics'", got,
		     wanted);
	return error == -ETIMEDOUT || error == -EPIPE ? 0 : must(error);
}

static json_t *list_kept(const char *pattern)
{
	static char text[VYOMA_TEXT_MAX];
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	struct vyoma_kept kept = {};
	json_t *list = json_array();

	while (must(vyoma_endpoint_next_kept(endpoint, &kept, text)))
		if (vyoma_pattern_covers(pattern, kept.topic))
			json_array_append_new(list,
					      json_pack("{s:s,s:s,s:I,s:o}", "topic", kept.topic,
							"publisher", kept.publisher, "secs_ago",
							(json_int_t)secs_since(kept.uptime_ns),
							"text", json_text(text, kept.text_len)));
	return list;
}

/* Those that could hear a topic that matches @pattern. */
static json_t *list_subscriptions(const char *pattern)
{
	__cleanup(apps_clear) struct apps apps = { .all = true, .kernel_only = true };
	json_t *list = json_array();
	struct vyoma_pattern both;

	apps_look(&apps);
	for (const struct app *app = apps.items; app < apps.items + apps.count; app++) {
		__cleanup(vyoma_strings_clear) struct vyoma_strings own = {};

		usage_subscriptions(&app->usage, &own);
		for (size_t i = 0; i < own.count; i++)
			if (vyoma_pattern_intersect(&both, pattern, own.items[i]))
				json_array_append_new(list, json_pack("{s:s,s:s,s:b}", "app",
								      app->status.name, "pattern",
								      own.items[i], "running",
								      runs(&app->status)));
	}
	return list;
}

static void print_kept(const json_t *list)
{
	struct vyoma_strings table = {};
	const json_t *kept;
	size_t index;

	table_row(&table, "TOPIC\tPUBLISHER\tAGE\tKEPT LINE");
	json_array_foreach(list, index, kept) {
		const json_t *text = json_object_get(kept, "text");
		__cleanup(freep) char *shown =
			cell_text(json_string_value(text), json_string_length(text));
		char age[VYOMA_DURATION_SIZE];

		vyoma_duration_text(age, json_integer_value(json_object_get(kept, "secs_ago")));
		table_row(&table, "%s\t%s\t%s\t%s", text_of(kept, "topic"),
			  text_of(kept, "publisher"), age, shown);
	}
	table_print(&table);
}

static void print_subscriptions(const json_t *list)
{
	struct vyoma_strings table = {};
	const json_t *each;
	size_t index;

	table_row(&table, "SUBSCRIBER\tPATTERN");
	json_array_foreach(list, index, each)
		table_row(&table, "%s%s\t%s", text_of(each, "app"),
			  json_is_true(json_object_get(each, "running")) ? "" : " (held)",
			  text_of(each, "pattern"));
	table_print(&table);
}

int ctl_topics(const struct request *req)
{
	struct vyoma_pattern pattern = pattern_arg(req->arg_count ? req->args[0] : "#");
	json_auto_t *kept = list_kept(pattern.text);
	json_auto_t *subscriptions = list_subscriptions(pattern.text);

	if (req->options & OPT_JSON) {
		json_print(json_pack("{s:O,s:O}", "kept", kept, "subscriptions", subscriptions));
		return 0;
	}
	print_kept(kept);
	putchar('\n');
	print_subscriptions(subscriptions);
	return 0;
}
