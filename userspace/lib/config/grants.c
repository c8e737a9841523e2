// SPDX-License-Identifier: MIT

#include <search.h>

#include "lib/base/text.h"
#include "lib/config/grants.h"
#include "lib/config/manifest.h"
#include "lib/config/patterns.h"

/* How many of the patterns that it was given in place of one are named to the operator. */
#define PARTS_SHOWN 3

static const struct vyoma_key table_keys[] = {
	{ .name = "capabilities", vyoma_read_table, .detail = vyoma_capability_keys },
	{ .name = "limits", vyoma_read_table, .detail = vyoma_limit_keys },
	{},
};

bool vyoma_grants_is_key(const char *key)
{
	for (const struct vyoma_key *known = vyoma_capability_keys; known->name; known++)
		if (vyoma_same_word(key, known->name))
			return true;
	return vyoma_same_word(key, "capabilities");
}

static const struct vyoma_toml *find_capability(const struct vyoma_toml *table, const char *name)
{
	return vyoma_config_find(vyoma_config_find(table, "capabilities"), name) ?:
		       vyoma_config_find(table, name);
}

/* Reads a table that should hold nothing but grants. */
static int read_all(struct vyoma_grants *grants, struct vyoma_config *config,
		    const struct vyoma_toml *table)
{
	__cleanup(freep) struct vyoma_key *keys = NULL;
	struct vyoma_spec *allowed = &grants->allowed;
	size_t count = 0;
	const char *key;
	int err;

	while (vyoma_capability_keys[count].name)
		count++;
	keys = vyoma_need(calloc(count + ARRAY_SIZE(table_keys), sizeof(*keys)));
	memcpy(mempcpy(keys, vyoma_capability_keys, count * sizeof(*keys)), table_keys,
	       sizeof(table_keys));
	allowed->flags |= VYOMA_APP_STDIO;
	allowed->handover = true;
	err = vyoma_config_read(config, table, keys, allowed);
	if (err)
		return err;
	grants->no_stdio = !(allowed->flags & VYOMA_APP_STDIO);
	grants->no_handover = !allowed->handover;
	grants->limits_retain = find_capability(table, "retain");

	for (size_t i = 0; i < count; i++) {
		const struct vyoma_toml *bare = vyoma_config_find(table, keys[i].name);

		if (bare && find_capability(table, keys[i].name) != bare) {
			vyoma_set_error("%s is given twice: remove one", keys[i].name);
			return vyoma_config_blame(config, bare->line);
		}
	}
	if (allowed->only_hosts && !allowed->network) {
		vyoma_set_error("hosts only narrows the network: add network = true");
		return vyoma_config_blame(config, find_capability(table, "hosts")->line);
	}
	if (vyoma_patterns_check(allowed, &key))
		return vyoma_config_blame(config, find_capability(table, key)->line);
	return 0;
}

int vyoma_grants_read(struct vyoma_grants *grants, struct vyoma_config *config,
		      const struct vyoma_toml *table)
{
	__cleanup(freep) struct vyoma_toml *items =
		vyoma_need(calloc(table->count + 1, sizeof(*items)));
	struct vyoma_toml ours = { .items = items };

	for (const struct vyoma_toml *item = table->items; item < table->items + table->count;
	     item++)
		if (vyoma_grants_is_key(item->key) || vyoma_same_word(item->key, "limits"))
			items[ours.count++] = *item;
	return read_all(grants, config, &ours);
}

int vyoma_grants_load(struct vyoma_grants *grants, const char *config,
		      const struct vyoma_name *name)
{
	__cleanup(freep) char *path = vyoma_format("%s/grants/%s.toml", config, name->text);
	__cleanup(vyoma_config_clear) struct vyoma_config file = {};
	const struct vyoma_toml *on_full;
	int err = vyoma_config_load(&file, path);

	if (err)
		return err == -ENOENT ? 0 : err;
	err = read_all(grants, &file, &file.root);
	on_full = vyoma_config_find(vyoma_config_find(&file.root, "limits"), "on_full");
	if (err || !on_full)
		return err;
	vyoma_set_error("on_full is no ceiling, and needs no grant: remove it");
	return vyoma_config_blame(&file, on_full->line);
}

void vyoma_grants_clear(struct vyoma_grants *grants)
{
	vyoma_spec_clear(&grants->allowed);
	*grants = (struct vyoma_grants){};
}

static void deny(struct vyoma_strings *denied, char *text)
{
	__cleanup(freep) char *shown = vyoma_escape(text, strlen(text));

	vyoma_strings_add(denied, shown);
	free(text);
}

static bool narrow_switch(bool asked, bool allowed, const char *key, struct vyoma_strings *denied)
{
	if (asked && !allowed)
		vyoma_strings_add(denied, key);
	return asked && allowed;
}

static void narrow_flag(struct vyoma_spec *spec, uint32_t flag, bool allowed, const char *key,
			struct vyoma_strings *denied)
{
	if (!narrow_switch(spec->flags & flag, allowed, key, denied))
		spec->flags &= ~flag;
}

static int compare_any_case(const void *a, const void *b)
{
	return strcasecmp(*(char *const *)a, *(char *const *)b);
}

/* The tree only points into a list. */
static void keep(void *item)
{
}

/* An app that has not @listed what it wants asks for any, and so gets all that is allowed. */
static void narrow_list(struct vyoma_strings *asked, bool listed,
			const struct vyoma_strings *allowed, const char *key,
			struct vyoma_strings *denied)
{
	const struct vyoma_strings *wanted = listed ? asked : allowed;
	struct vyoma_strings given = {};
	void *tree = NULL;

	for (size_t i = 0; i < allowed->count; i++)
		vyoma_need(tsearch(&allowed->items[i], &tree, compare_any_case));
	if (!listed)
		deny(denied, vyoma_format("%s: any, given %s", key,
					  allowed->count ? "those listed" : "none"));
	for (size_t i = 0; i < wanted->count; i++) {
		if (tfind(&wanted->items[i], &tree, compare_any_case))
			vyoma_strings_add(&given, wanted->items[i]);
		else
			deny(denied, vyoma_format("%s: %s", key, wanted->items[i]));
	}
	tdestroy(tree, keep);
	vyoma_strings_clear(asked);
	*asked = given;
}

static bool is_covered(const char *pattern, const struct vyoma_strings *allowed)
{
	for (size_t i = 0; i < allowed->count; i++)
		if (vyoma_pattern_covers(allowed->items[i], pattern))
			return true;
	return false;
}

/* Counted before they are listed, since two long lists can have a million parts. */
static size_t count_parts(const char *pattern, const struct vyoma_strings *allowed)
{
	struct vyoma_pattern part;
	size_t count = 0;

	for (size_t i = 0; i < allowed->count; i++)
		count += vyoma_pattern_intersect(&part, pattern, allowed->items[i]);
	return count;
}

static char *describe_parts(const char *key, const char *pattern, const struct vyoma_strings *parts)
{
	char *text;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	fprintf(out, "%s: %s", key, pattern);
	for (size_t i = 0; i < parts->count && i < PARTS_SHOWN; i++)
		fprintf(out, i ? ", %s" : ", given %s", parts->items[i]);
	if (parts->count > PARTS_SHOWN)
		fprintf(out, " and %zu more", parts->count - PARTS_SHOWN);
	return vyoma_need(fclose(out) ? NULL : text);
}

/* Adds to @given what @allowed leaves of @pattern. Returns that in words, to be freed. */
static char *give_parts(struct vyoma_strings *given, const char *pattern,
			const struct vyoma_strings *allowed, const char *key)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings parts = {};
	struct vyoma_pattern part;

	for (size_t i = 0; i < allowed->count; i++) {
		if (vyoma_pattern_intersect(&part, pattern, allowed->items[i])) {
			vyoma_patterns_add(&parts, part.text);
			vyoma_patterns_add(given, part.text);
		}
	}
	return describe_parts(key, pattern, &parts);
}

/* Leaves in @asked the patterns of just those topics that both lists match. */
static void narrow_patterns(struct vyoma_strings *asked, const struct vyoma_strings *allowed,
			    const char *key, struct vyoma_strings *denied)
{
	struct vyoma_strings given = {};

	for (size_t i = 0; i < asked->count; i++) {
		/* One pattern can turn into many, and must leave a place for each that follows. */
		size_t room = VYOMA_PATTERNS_MAX - given.count - (asked->count - i - 1);
		const char *pattern = asked->items[i];

		if (is_covered(pattern, allowed))
			vyoma_patterns_add(&given, pattern);
		else if (count_parts(pattern, allowed) <= room)
			deny(denied, give_parts(&given, pattern, allowed, key));
		else
			deny(denied,
			     vyoma_format("%s: %s, whose granted parts make over %d patterns", key,
					  pattern, VYOMA_PATTERNS_MAX));
	}
	vyoma_strings_clear(asked);
	*asked = given;
}

static void narrow_topics(const struct vyoma_grants *grants, struct vyoma_spec *spec,
			  struct vyoma_strings *denied)
{
	narrow_patterns(&spec->publish, &grants->allowed.publish, "publish", denied);
	narrow_patterns(&spec->subscribe, &grants->allowed.subscribe, "subscribe", denied);
	/* Only what it may publish is kept, and at its own cost, so that needs no second grant. */
	if (grants->limits_retain)
		narrow_patterns(&spec->retain, &grants->allowed.retain, "retain", denied);
}

/* For @asked, 0 is @usual; and with no @ceiling, @usual is the ceiling. */
static uint64_t narrow_size(uint64_t asked, uint64_t ceiling, uint64_t usual, const char *key,
			    struct vyoma_strings *denied)
{
	char wanted[VYOMA_SIZE_TEXT], given[VYOMA_SIZE_TEXT];

	ceiling = ceiling ?: usual;
	if ((asked ?: usual) <= ceiling)
		return asked;
	if (asked)
		deny(denied, vyoma_format("%s: %s, given %s", key, vyoma_size_text(wanted, asked),
					  vyoma_size_text(given, ceiling)));
	return ceiling;
}

/* For both numbers, 0 is no limit. */
static uint32_t narrow_number(uint32_t asked, uint32_t ceiling, const char *key, const char *unit,
			      struct vyoma_strings *denied)
{
	if (!ceiling || (asked && asked <= ceiling))
		return asked;
	if (asked)
		deny(denied, vyoma_format("%s: %u%s, given %u%s", key, asked, unit, ceiling, unit));
	return ceiling;
}

static void narrow_network(const struct vyoma_spec *allowed, struct vyoma_spec *spec,
			   struct vyoma_strings *denied)
{
	spec->network = narrow_switch(spec->network, allowed->network, "network", denied);
	if (!spec->network) {
		vyoma_strings_clear(&spec->hosts);
		spec->only_hosts = false;
	} else if (allowed->only_hosts) {
		narrow_list(&spec->hosts, spec->only_hosts, &allowed->hosts, "hosts", denied);
		spec->only_hosts = true;
	}
	narrow_list(&spec->ports, true, &allowed->ports, "network_port", denied);
	spec->can = narrow_switch(spec->can, allowed->can, "can", denied);
}

void vyoma_grants_apply(const struct vyoma_grants *grants, struct vyoma_spec *spec,
			struct vyoma_strings *denied)
{
	const struct vyoma_spec *allowed = &grants->allowed;

	narrow_flag(spec, VYOMA_APP_STDIO, !grants->no_stdio, "stdio", denied);
	narrow_flag(spec, VYOMA_APP_SHELL, allowed->flags & VYOMA_APP_SHELL, "shell", denied);
	/* An app that sends nothing has not asked for any peer. */
	narrow_list(&spec->peers, spec->flags & VYOMA_APP_PEERS || !(spec->flags & VYOMA_APP_STDIO),
		    &allowed->peers, "peers", denied);
	spec->flags |= VYOMA_APP_PEERS;
	narrow_topics(grants, spec, denied);
	spec->filesystem =
		narrow_switch(spec->filesystem, allowed->filesystem, "filesystem", denied);
	narrow_network(allowed, spec, denied);
	spec->watchdog_secs = narrow_number(spec->watchdog_secs, allowed->watchdog_secs,
					    "watchdog_secs", "", denied);
	spec->handover = narrow_switch(spec->handover, !grants->no_handover, "handover", denied);

	spec->memory =
		narrow_size(spec->memory, allowed->memory, VYOMA_MEMORY_DEFAULT, "memory", denied);
	spec->cpu_percent =
		narrow_number(spec->cpu_percent, allowed->cpu_percent, "cpu", "%", denied);
	spec->rate = narrow_number(spec->rate, allowed->rate, "rate", "", denied);
	spec->inbox =
		narrow_size(spec->inbox, allowed->inbox, VYOMA_INBOX_DEFAULT, "inbox", denied);
}
