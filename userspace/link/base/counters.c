// SPDX-License-Identifier: MIT

#include <stdarg.h>

#include "lib/base/text.h"
#include "link/base/counters.h"

static struct counter *table;
static size_t used;
static void (*on_change)(void);

static struct counter *find(const char *name, bool is_drop)
{
	/* The same literal nearly always has the same address. */
	for (size_t i = 0; i < used; i++)
		if (table[i].name == name && table[i].is_drop == is_drop)
			return &table[i];
	for (size_t i = 0; i < used; i++)
		if (table[i].is_drop == is_drop && !strcmp(table[i].name, name))
			return &table[i];
	table = vyoma_need(reallocarray(table, used + 1, sizeof(*table)));
	table[used] = (struct counter){ name, is_drop };
	return &table[used++];
}

void count(const char *name, uint64_t more)
{
	find(name, false)->value += more;
	status_changed();
}

void count_drop(const char *reason, uint64_t more)
{
	if (!more)
		return;
	find(reason, true)->value += more;
	status_changed();
}

const struct counter *counters(size_t *len)
{
	*len = used;
	return table;
}

void status_changed(void)
{
	if (on_change)
		on_change();
}

void status_on_change(void (*changed)(void))
{
	on_change = changed;
}

void note(const char *format, ...)
{
	__cleanup(freep) char *shown = NULL;
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	shown = vyoma_escape(text, strlen(text));
	fprintf(stderr, "%s\n", shown);
}
