// SPDX-License-Identifier: MIT
/* What a read may return: it can stop anywhere, but has only the lines of the first sender. */

#include <sys/param.h>

#include "model.h"

static bool awaits_background(const struct instance *app)
{
	for (int i = 0; i < TIMERS; i++)
		if (app->timers[i] >= ONCE)
			return true;
	return !TAILQ_EMPTY(&app->failures);
}

bool has_input(const struct instance *app)
{
	return !TAILQ_EMPTY(&app->inbox) || awaits_background(app);
}

bool is_foreseen(const struct instance *app)
{
	const struct line *line;
	int count = 0;

	/* A short read gets no further than this. */
	for (line = TAILQ_FIRST(&app->inbox); line && count < 16; line = TAILQ_NEXT(line, node)) {
		if (line->kind == ERROR ||
		    (line->kind == CALL && app->flags & VYOMA_APP_SHOW_SENDER))
			return false;
		count++;
	}
	return !awaits_background(app);
}

static bool is_background(struct instance *app, const char *got)
{
	struct line *line;
	char tick[32];

	for (int i = 0; i < TIMERS; i++) {
		sprintf(tick, VYOMA_LINE_TIMER "T%d\n", i);
		if (app->timers[i] >= ONCE && !strcmp(got, tick)) {
			app->timers[i] = app->timers[i] == EVERY ? EVERY : OFF;
			tally.ticks++;
			return true;
		}
	}
	TAILQ_FOREACH(line, &app->failures, node) {
		if (!strcmp(got, line->text)) {
			TAILQ_REMOVE(&app->failures, line, node);
			line->call->caller->lineage->unread_calls--;
			tally.failures++;
			return true;
		}
	}
	return false;
}

/* Writes @line as @app is to read it. What the kernel is free to choose is taken from @got. */
static size_t spell(char *out, const struct instance *app, const struct line *line, const char *got)
{
	if (line->kind == ERROR)
		return sprintf(out, VYOMA_LINE_ERROR "%.*s\n",
			       (int)strcspn(got + strnlen(got, strlen(VYOMA_LINE_ERROR)), "\n"),
			       got + strnlen(got, strlen(VYOMA_LINE_ERROR)));
	if (line->kind == TOPIC)
		return sprintf(out, VYOMA_LINE_TOPIC "%s:%s\n", topics[line->topic], line->text);
	if (line->kind == ANSWER)
		return sprintf(out, VYOMA_LINE_ANSWER "%s:%s\n", line->call->tag, line->text);
	if (!line->from || !(app->flags & VYOMA_APP_SHOW_SENDER))
		return sprintf(out, "%s\n", line->text);
	if (line->kind != CALL)
		return sprintf(out, "@%s: %s\n", line->from->name->text, line->text);
	line->call->id = strtoull(got + strlen("@a#"), NULL, 10);
	return sprintf(out, "@%s#%llu: %s\n", line->from->name->text, line->call->id, line->text);
}

/* Topic lines and outcomes leave the reply target as it was. */
static void note_reading(struct instance *app, const struct line *line)
{
	if (line->kind <= BROADCAST || (line->kind == CALL && !app->begun)) {
		app->asker = line->from;
		app->answering = line->call;
	}
	if (line->kind == CALL && !app->begun)
		line->call->reader = app;
	if (line->kind == ANSWER && !app->begun)
		line->call->caller->lineage->unread_calls--;
}

void check_read(struct instance *app, const char *got, size_t len)
{
	static char expected[2 * VYOMA_TEXT_MAX];
	struct line *line = TAILQ_FIRST(&app->inbox);
	struct instance *sender = line ? line->from : NULL;
	unsigned int lines = 0;

	if (!app->begun && is_background(app, got))
		return;
	for (size_t at = 0, size, part; at < len; at += part) {
		line = TAILQ_FIRST(&app->inbox);
		if (!line || line->from != sender)
			errx(1, "%s read '%.80s' too", app->name->text, got + at);
		size = spell(expected, app, line, got + at);
		part = MIN(size - app->begun, len - at);
		if (memcmp(got + at, expected + app->begun, part) != 0)
			errx(1, "%s read '%.80s', not '%.80s'", app->name->text, got + at,
			     expected + app->begun);
		/* A call and an answer are each alone in their read. */
		CHECK(!line->call || part == len);
		note_reading(app, line);
		app->begun = app->begun + part < size ? app->begun + part : 0;
		if (app->begun)
			continue;
		TAILQ_REMOVE(&app->inbox, line, node);
		tally.read[line->kind]++;
		lines++;
		free(line);
	}
	if (sender && lines) {
		app->buffered_from = sender;
		app->buffered = lines - 1;
		CHECK(!(app->flags & VYOMA_APP_HOLD && app->buffered));
	}
	if (TAILQ_EMPTY(&app->inbox))
		memset(app->barred, 0, sizeof(app->barred));
}
