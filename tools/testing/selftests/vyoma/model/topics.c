// SPDX-License-Identifier: MIT
/* Grants, subscriptions and kept lines. The unit tests vouch for vyoma_pattern_covers(). */

#include "model.h"

#define HEARS (VYOMA_GRANT_SUBSCRIBE | VYOMA_GRANT_SUBSCRIBED)

const char *const topics[TOPICS] = { "a", "a-b", "a/x", "a/y", "b/x", "b/x/z" };
struct kept kept[TOPICS];

static bool may(const struct instance *app, unsigned int uses, const char *pattern)
{
	for (const struct vyoma_grant *grant = app->grants; grant->uses; grant++)
		if (grant->uses & uses && vyoma_pattern_covers(grant->pattern, pattern))
			return true;
	return false;
}

bool may_hear(const struct instance *app, int topic)
{
	return may(app, HEARS, topics[topic]);
}

static bool retains(const struct instance *app, int topic)
{
	return runs(app) && may(app, VYOMA_GRANT_PUBLISH, topics[topic]) &&
	       may(app, VYOMA_GRANT_RETAIN, topics[topic]);
}

/* The oldest subscription of @app that matches, or NULL. */
static const struct subscription *hears(const struct instance *app, int topic)
{
	for (int i = 0; i < app->subscription_count; i++)
		if (vyoma_pattern_covers(app->subscriptions[i].pattern, topics[topic]))
			return &app->subscriptions[i];
	return NULL;
}

void publish(struct line line)
{
	struct name *name = line.from->name;
	bool heard = false;

	if (!may(line.from, VYOMA_GRANT_PUBLISH, topics[line.topic])) {
		drop(&line, VYOMA_DROP_DENIED);
		return;
	}
	/* What an old version publishes is kept for as long as its heir would keep it. */
	if (retains(line.from, line.topic) && retains(name->holder, line.topic) &&
	    name->holder->lineage == line.from->lineage)
		kept[line.topic] = (struct kept){ name, line.text, next_serial() };
	for (struct name *each = names; each < names + NAMES; each++) {
		if (keeps_lines(each->holder) && hears(each->holder, line.topic)) {
			push(&each->holder->inbox, line);
			heard = true;
		}
	}
	name->usage.published++;
	name->usage.unheard += !heard;
}

/* Of the topics that @wanted marks, returns the one that was published first, and unmarks it. */
static int take_oldest(bool *wanted)
{
	int oldest = -1;

	for (int topic = 0; topic < TOPICS; topic++)
		if (wanted[topic] && (oldest < 0 || kept[topic].since < kept[oldest].since))
			oldest = topic;
	if (oldest >= 0)
		wanted[oldest] = false;
	return oldest;
}

/* Queues it ahead of @before, or last. */
static void give(struct instance *app, int topic, struct line *before)
{
	struct line *line = copy_of((struct line){
		OWN, .text = text_of(VYOMA_LINE_TOPIC "%s:%s", topics[topic], kept[topic].text) });

	if (before)
		TAILQ_INSERT_BEFORE(before, line, node);
	else
		TAILQ_INSERT_TAIL(&app->inbox, line, node);
	tally.kept++;
}

/* A publisher's order holds, so a kept line never gets ahead of its older ones on that topic. */
void give_kept(struct instance *app)
{
	const char *inherited[TOPICS] = {};
	struct line *line, *first = NULL;
	bool wanted[TOPICS];
	int topic;

	TAILQ_FOREACH(line, &app->inbox, node) {
		if (line->kind == TOPIC && line->from->name == kept[line->topic].publisher)
			inherited[line->topic] = line->text;
		if (line->from && !first)
			first = line;
	}
	for (topic = 0; topic < TOPICS; topic++) {
		const struct subscription *by = hears(app, topic);

		wanted[topic] =
			kept[topic].publisher && by && inherited[topic] != kept[topic].text &&
			(kept[topic].since < by->since || kept[topic].since < app->named_since) &&
			!(app->predecessor && may_hear(app->predecessor, topic));
	}
	/* With no line of an app to get ahead of, none has been inherited either. */
	while ((topic = take_oldest(wanted)) >= 0)
		give(app, topic, inherited[topic] ? NULL : first);
}

void give_kept_if_due(struct instance *app)
{
	if (app->kept_due && app == app->name->holder)
		give_kept(app);
	app->kept_due = false;
}

static int find(const struct instance *app, const char *pattern)
{
	int i = 0;

	while (i < app->subscription_count && strcmp(app->subscriptions[i].pattern, pattern) != 0)
		i++;
	return i;
}

void subscribe(struct instance *app, const char *pattern)
{
	bool wanted[TOPICS];
	int topic;

	if (!may(app, HEARS, pattern)) {
		push(&app->inbox, (struct line){ ERROR });
		return;
	}
	give_kept_if_due(app);
	if (find(app, pattern) < app->subscription_count)
		return;
	for (topic = 0; topic < TOPICS; topic++)
		wanted[topic] = kept[topic].publisher && !hears(app, topic) &&
				vyoma_pattern_covers(pattern, topics[topic]);
	CHECK(app->subscription_count < SUBSCRIPTIONS_MAX);
	app->subscriptions[app->subscription_count++] =
		(struct subscription){ pattern, next_serial() };
	while (app == app->name->holder && !app->waiting && (topic = take_oldest(wanted)) >= 0)
		give(app, topic, NULL);
}

void unsubscribe(struct instance *app, const char *pattern)
{
	int i = find(app, pattern);

	if (i == app->subscription_count)
		push(&app->inbox, (struct line){ ERROR });
	else
		memmove(&app->subscriptions[i], &app->subscriptions[i + 1],
			(--app->subscription_count - i) * sizeof(*app->subscriptions));
}

void prune_kept(const struct name *name)
{
	for (int topic = 0; topic < TOPICS; topic++)
		if (kept[topic].publisher == name && !retains(name->holder, topic))
			kept[topic].publisher = NULL;
}
