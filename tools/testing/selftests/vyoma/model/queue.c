// SPDX-License-Identifier: MIT
/* What all parts of the model share. */

#include <stdarg.h>

#include "model.h"

#define NAME(i, text)                                                 \
	{                                                             \
		text, .state = TAILQ_HEAD_INITIALIZER(names[i].state) \
	}

struct name names[NAMES] = { NAME(0, "a"), NAME(1, "b"), NAME(2, "c"), NAME(3, "d") };
struct tally tally;

unsigned int next_serial(void)
{
	static unsigned int serial;

	return ++serial;
}

const char *text_of(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	CHECK(vasprintf(&text, format, args) >= 0);
	va_end(args);
	return text;
}

struct line *copy_of(struct line line)
{
	struct line *copy = malloc(sizeof(*copy));

	*copy = line;
	return copy;
}

void push(struct queue *queue, struct line line)
{
	struct line *copy = copy_of(line);

	TAILQ_INSERT_TAIL(queue, copy, node);
}

void drop(const struct line *line, enum vyoma_drop reason)
{
	line->from->name->drops[reason]++;
}

bool runs(const struct instance *app)
{
	return app && !app->dead;
}

bool keeps_lines(const struct instance *app)
{
	return runs(app) || (app && app->held);
}

struct instance *addressee(struct instance *app)
{
	if (app->retired && app->name->holder->lineage == app->lineage)
		app = app->name->holder;
	return app->dead || app->retired ? NULL : app;
}
