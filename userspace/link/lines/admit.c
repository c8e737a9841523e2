// SPDX-License-Identifier: MIT
/*
 * Who has asked whom is kept in the spool, since a reply may come after a reboot. Only apps of this
 * box add to it, each within its peers. An exposed app takes any line, and so needs no record.
 */

#include "link/lines/admit.h"
#include "link/lines/table.h"
#include "link/spool/spool.h"

#define KEY_PREFIX "asked/"
#define KEY_SIZE (sizeof(KEY_PREFIX) + 2 * VYOMA_NAME_SIZE)

/* A tool has a new name each time, and is gone after a reboot. So the latest are kept in memory. */
#define TOOLS_MAX 1024

static struct table exposed = { by_name }, asked_by_tools = { by_name };

void admit_start(const struct vyoma_strings *expose)
{
	for (size_t i = 0; i < expose->count; i++)
		table_add(&exposed, expose->items[i]);
}

bool is_exposed(const char *app)
{
	return table_find(&exposed, app);
}

static bool is_tool(const char *app)
{
	return !strncmp(app, VYOMA_TOOL_PUBLISHER, strlen(VYOMA_TOOL_PUBLISHER));
}

static bool has_asked(char key[KEY_SIZE], const char *app, const char *address)
{
	stpcpy(stpcpy(stpcpy(stpcpy(key, KEY_PREFIX), app), " "), address);
	return is_tool(app) ? table_find(&asked_by_tools, key) : spool_get(key);
}

static void remember_tool(const char *key)
{
	static char *ring[TOOLS_MAX];
	static size_t turn;
	char **slot = &ring[turn++ % TOOLS_MAX];

	if (*slot)
		table_remove(&asked_by_tools, *slot);
	free(*slot);
	*slot = vyoma_need(strdup(key));
	table_add(&asked_by_tools, *slot);
}

void admit_replies(const struct vyoma_name *app, const char *address)
{
	char key[KEY_SIZE];

	if (is_exposed(app->text) || has_asked(key, app->text, address))
		return;
	if (is_tool(app->text))
		remember_tool(key);
	else
		spool_set(key, "1");
}

const char *admit_refusal(const struct vyoma_inbound *inbound)
{
	char key[KEY_SIZE];

	if (is_exposed(inbound->to))
		return NULL;
	if (inbound->step != VYOMA_LINK_REPLY)
		return "not-exposed";
	return has_asked(key, inbound->to, inbound->from) ? NULL : "not-asked";
}
