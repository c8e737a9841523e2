// SPDX-License-Identifier: MIT
/* Works out, from the spec and the daemon's list, what an app must see and what it must not. */

#include <fcntl.h>

#include "lib/base/files.h"
#include "lib/base/paths.h"
#include "run/view/rules.h"
#include "run/view/watches.h"

#define PRIVATE_LIST_MAX (64 << 20)

/* What rules_gather() is working on. */
static struct {
	struct rules *rules;
	const struct mounts *mounts;
	const char *folder; /* the app's own */
	const char *manifest;
	uint32_t tag;
	char *config;
} now;

static const char *const fixed[] = { "/dev", "/dev/shm", "/proc", "/run", "/tmp" };

static void add(const char *path, unsigned int flags)
{
	struct rules *rules = now.rules;

	rules->items =
		vyoma_need(reallocarray(rules->items, rules->count + 1, sizeof(struct rule)));
	rules->items[rules->count++] = (struct rule){ vyoma_need(strdup(path)), flags };
}

static void add_hidden(const char *path, unsigned int flags)
{
	__cleanup(freep) char *folder = path_parent(path);

	add(path, flags);
	if (flags & RULE_HIDDEN_FILE)
		add(folder, RULE_FILTERED);
}

/* A bind mount shows the same files in a second place, so they are hidden there too. */
static void hide(const char *path, unsigned int flags)
{
	__cleanup(freep) char *inner = NULL;
	const struct mount *home, *other;
	struct statx st;

	add_hidden(path, flags);
	home = path_stat(AT_FDCWD, path, &st) ? NULL : mounts_find(now.mounts, st.stx_mnt_id);
	if (!home || !path_in(path, home->point))
		return;
	inner = vyoma_format("%s%s", home->root, path_in(path, home->point));
	for (other = now.mounts->items; other < now.mounts->end; other++) {
		__cleanup(freep) char *alias = NULL;

		if (other == home || strcmp(other->device, home->device) != 0)
			continue;
		if (path_in(inner, other->root))
			alias = vyoma_format("%s%s", other->point, path_in(inner, other->root));
		else if (path_in(other->root, inner) && !path_in(now.folder, other->point))
			alias = vyoma_need(strdup(other->point));
		if (alias)
			add_hidden(alias, flags);
	}
}

static void hide_folder(const char *path)
{
	__cleanup(freep) char *real = watch_path(path, NULL);

	if (real && *real)
		hide(real, RULE_HIDDEN);
}

/* A folder such as /etc or /opt holds more than Vyoma's files, and the app's own it must see. */
static bool can_hide_whole(const char *folder)
{
	return *folder && strchr(folder + 1, '/') && strcmp(folder, now.folder) != 0;
}

static void hide_config(const char *path)
{
	static const char *const parts[] = { "boot.toml", "boot.d", "keys", "grants", ".git" };

	free(now.config);
	now.config = watch_path(path, NULL);
	if (!now.config)
		return;
	if (can_hide_whole(now.config))
		hide(now.config, RULE_HIDDEN);
	else
		add(now.config, RULE_CONFIG);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		__cleanup(freep) char *part = vyoma_format("%s/%s", now.config, parts[i]);

		if (!can_hide_whole(now.config))
			hide(part, i ? RULE_HIDDEN : RULE_HIDDEN_FILE);
	}
}

/* Most private files need no rule of their own, and a box can have thousands. */
static bool is_hidden_with_config(const char *path)
{
	return now.config && path_in(path, now.config) && can_hide_whole(now.config) &&
	       !path_in(path, now.folder);
}

static void hide_manifest(const char *path)
{
	__cleanup(freep) char *folder = path_parent(path);
	bool in_config = now.config && path_in(folder, now.config);

	if (is_hidden_with_config(path))
		return;
	/* A manifest with another name may lie among files that have nothing to do with it. */
	if (can_hide_whole(folder) && (in_config || !strcmp(basename(path), "vyoma.toml")))
		hide(folder, RULE_HIDDEN);
	else
		hide(path, RULE_HIDDEN_FILE);
}

/* The tag is 0 if the row has been left out, though its app may still be running. */
static bool is_own_manifest(const char *path, uint32_t tag)
{
	if (now.manifest)
		return !strcmp(path, now.manifest);
	return tag ? tag == now.tag : !strcmp(path_in(path, now.folder) ?: "", "/vyoma.toml");
}

/* The daemon's private.c describes the lines. */
static void read_private_line(char *line)
{
	char *path = strchr(line, '/');

	if (!path)
		return;
	if (!strncmp(line, "config ", 7))
		hide_config(path);
	else if (!strncmp(line, "folder ", 7))
		hide_folder(path);
	else if (!strncmp(line, "file ", 5) && !is_hidden_with_config(path))
		hide(path, RULE_HIDDEN_FILE);
	else if (!strncmp(line, "manifest ", 9) &&
		 is_own_manifest(path, strtoul(line + 9, NULL, 16)))
		add(path, RULE_OWN);
	else if (!strncmp(line, "manifest ", 9))
		hide_manifest(path);
}

/* What was private stays so if the list is lost. */
static char *read_private_list(void)
{
	static const char list[] = VYOMA_RUN_DIR "/" VYOMA_PRIVATE_LIST;
	static char *latest;
	struct vyoma_blob text = {};

	/* To wait for this folder, the runner would wake for each new entry of /run. */
	mkdir(VYOMA_RUN_DIR, 0755);
	free(watch_path(list, NULL));
	if (vyoma_file_read(&text, list, PRIVATE_LIST_MAX)) {
		vyoma_blob_clear(&text);
	} else {
		free(latest);
		latest = text.data;
	}
	return vyoma_need(strdup(latest ?: ""));
}

static void hide_private(void)
{
	static const char *const defaults[] = { VYOMA_STATE_DIR, VYOMA_LOGS_DIR, (VYOMA_CGROUP_DIR),
						VYOMA_CACHE_DIR };
	__cleanup(freep) char *list = read_private_list();
	const char *cache = secure_getenv("VYOMA_CACHE");

	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		hide_folder(defaults[i]);
	if (cache && *cache == '/')
		hide_folder(cache);
	hide_config(VYOMA_CONFIG_DIR);
	add(VYOMA_RUN_DIR, RULE_HIDDEN);
	for (char *rest = list; rest;)
		read_private_line(strsep(&rest, "\n"));
	free(now.config);
	now.config = NULL;
}

/* Returns the entry of the host's /tmp or /run that @path is in, to be freed; or NULL. */
static char *temporary_entry(const char *path)
{
	size_t len;

	if (strncmp(path, "/tmp/", 5) != 0 && strncmp(path, "/run/", 5) != 0)
		return NULL;
	len = strcspn(path + 5, "/");
	if (len <= 2 && strspn(path + 5, ".") == len)
		return NULL;
	return vyoma_need(strndup(path, 5 + len));
}

static void show_temporary_entry(const char *path)
{
	__cleanup(freep) char *entry = temporary_entry(path);

	if (entry)
		add(entry, RULE_SHOWN);
}

static void show_named(const char *word)
{
	__cleanup(freep) char *entry = temporary_entry(word);

	if (entry)
		free(watch_path(entry, show_temporary_entry));
}

static void open_way(const char *path)
{
	add(path, RULE_WAY);
	show_temporary_entry(path);
}

/* Returns the real path, to be freed. */
static char *show_own(const char *path)
{
	char *real = watch_path(path, open_way) ?: vyoma_need(strdup(path));

	add(real, RULE_OWN);
	return real;
}

static void add_way(const char *path)
{
	add(path, RULE_WAY);
}

static void add_socket(const char *path)
{
	__cleanup(freep) char *real = watch_path(path, add_way);

	if (real)
		add(real, RULE_SOCKET);
}

static void add_account_file(const char *path, unsigned int flag)
{
	__cleanup(freep) char *real = watch_path(path, NULL);

	if (real)
		add(real, flag);
}

/* Language runtimes read their limits there. A cpu limit is set one cgroup further up. */
static void show_cgroup(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *outer = path_parent(spec->cgroup);

	add(spec->cpu_percent ? outer : spec->cgroup, RULE_SHOWN);
}

/* The place as it is written, with a slash before each name and nowhere else. */
static char *tidy_place(const char *guest)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(guest));
	char *place = vyoma_need(calloc(1, strlen(guest) + 2)), *end = place;

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (!strcmp(name, ".."))
			end = strrchr(place, '/') ?: place;
		else if (*name && strcmp(name, ".") != 0)
			end += sprintf(end, "/%s", name);
		*end = '\0';
	}
	return place;
}

/* Whether the view has the host's links on the way to this grant's place. */
static bool is_among_host_files(const struct rules *rules, const struct grant *grant)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		if (path_in(grant->place, fixed[i]))
			return false;
	for (size_t i = 0; i < rules->grant_count; i++)
		if (&rules->grants[i] != grant && path_in(grant->place, rules->grants[i].place))
			return false;
	return !path_in(grant->place, "/data");
}

static void add_grants(struct rules *rules, const struct vyoma_spec *spec)
{
	rules->grants = vyoma_need(calloc(spec->dir_count + 1, sizeof(struct grant)));
	rules->grant_count = spec->dir_count;
	for (size_t i = 0; i < spec->dir_count; i++)
		rules->grants[i] = (struct grant){ tidy_place(spec->dirs[i].guest),
						   watch_path(spec->dirs[i].host, NULL) };
	for (struct grant *grant = rules->grants; grant->place; grant++) {
		char *real = is_among_host_files(rules, grant) ? watch_path(grant->place, NULL) :
								 NULL;

		if (real) {
			free(grant->place);
			grant->place = real;
		}
		add(grant->place, RULE_GRANT);
	}
}

static void sort_and_merge(struct rules *rules)
{
	struct rule *last = rules->items;

	qsort(rules->items, rules->count, sizeof(*last), path_compare);
	for (struct rule *rule = last + 1; rule < rules->items + rules->count; rule++) {
		if (strcmp(rule->path, last->path) != 0) {
			*++last = *rule;
		} else {
			last->flags |= rule->flags;
			free(rule->path);
		}
	}
	rules->count = last + 1 - rules->items;
}

void rules_gather(struct rules *rules, const struct vyoma_spec *spec, const char *manifest,
		  const struct mounts *mounts)
{
	__cleanup(freep) char *folder = NULL;
	const struct mount *mount;

	*rules = (struct rules){};
	now.rules = rules;
	now.mounts = mounts;
	now.manifest = manifest;
	now.tag = spec->tag;
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		add(fixed[i], RULE_FIXED);
	add("/data", RULE_HIDDEN);
	for (mount = mounts->items; mount < mounts->end; mount++)
		add(mount->point, RULE_MOUNT);

	folder = show_own(spec->folder);
	now.folder = folder;
	free(show_own(spec->program));
	if (manifest)
		add(manifest, RULE_OWN);
	if (spec->cgroup)
		show_cgroup(spec);
	for (size_t i = 0; i < spec->args.count; i++)
		show_named(spec->args.items[i]);
	if (spec->network)
		free(watch_path("/etc/resolv.conf", show_temporary_entry));
	for (size_t i = 0; i < spec->sockets.count; i++)
		add_socket(spec->sockets.items[i]);
	add_account_file("/etc/passwd", RULE_PASSWD);
	add_account_file("/etc/group", RULE_GROUP);
	hide_private();
	add_grants(rules, spec);
	sort_and_merge(rules);
}

void rules_clear(struct rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		free(rules->items[i].path);
	for (size_t i = 0; i < rules->grant_count; i++) {
		free(rules->grants[i].place);
		free(rules->grants[i].source);
	}
	free(rules->items);
	free(rules->grants);
}

unsigned int rules_at(const struct rules *rules, const char *path)
{
	const struct rule *rule =
		bsearch(&path, rules->items, rules->count, sizeof(*rule), path_compare);

	return rule ? rule->flags : 0;
}

const struct rule *rules_below(const struct rules *rules, const char *path, const struct rule **end)
{
	const struct rule *first = rules->items, *last = first + rules->count;

	while (first < last) {
		const struct rule *middle = first + (last - first) / 2;

		if (path_compare(middle, &path) <= 0)
			first = middle + 1;
		else
			last = middle;
	}
	while (last < rules->items + rules->count && path_in(last->path, path))
		last++;
	*end = last;
	return first;
}
