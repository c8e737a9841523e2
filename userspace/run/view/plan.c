// SPDX-License-Identifier: MIT
/*
 * Walks from the root to each path that has a rule. A folder with nothing special is one bind
 * mount. One with a hidden file is a tmpfs with a bind mount for each other entry, since a mount
 * on the file itself would fall off when an editor replaces it.
 */

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "run/view/account.h"
#include "run/view/plan.h"
#include "run/view/watches.h"

/* With this many hidden folders in one, it takes fewer mounts to list the rest. */
#define MANY_HIDDEN 16

#define RULES_WANTED (RULE_GRANT | RULE_SHOWN | RULE_OWN | RULE_WAY)
#define RULES_HARMLESS (RULE_MOUNT | RULE_PASSWD | RULE_GROUP)

struct walk {
	struct plan *plan;
	const struct vyoma_spec *spec;
	const struct rules *rules;
	const struct mounts *mounts;
	int err;
};

/* How a path stands before its own rules are applied. */
struct setting {
	bool bound; /* the bind mount of a folder above already shows the host's entry */
	bool shown;
	const char *files; /* where a link to a file of this folder is to lead, or NULL */
};

static void visit(struct walk *walk, const char *path, struct setting setting);

static struct node *add(struct walk *walk, const char *path, enum node_kind kind,
			const char *source, bool bound)
{
	struct plan *plan = walk->plan;

	plan->nodes = vyoma_need(reallocarray(plan->nodes, plan->count + 1, sizeof(struct node)));
	plan->nodes[plan->count] = (struct node){ .path = vyoma_need(strdup(path)),
						  .kind = kind,
						  .source = vyoma_need(strdup(source)),
						  .in_tmpfs = !bound };
	return &plan->nodes[plan->count++];
}

/* One with nothing in it is closed, so that it does not pass for an empty folder of the host. */
static void add_empty(struct walk *walk, const char *path, bool bound, bool open)
{
	add(walk, path, bound ? NODE_TMPFS : NODE_FOLDER, "", bound)->st.stx_mode =
		S_IFDIR | (open ? 0755 : 0700);
}

static bool is_mount_root(const struct statx *st)
{
	return st->stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static bool is_on_disk(const struct walk *walk, const struct statx *st)
{
	const struct mount *mount = mounts_find(walk->mounts, st->stx_mnt_id);

	return mount && mount->disk;
}

static struct node *add_bind(struct walk *walk, const char *path, const char *source,
			     const struct statx *st, bool bound)
{
	struct node *node = add(walk, path, NODE_READ_ONLY, source, bound);

	node->st = *st;
	/* An anchor is of the same type as the mount point, and cannot hold a file in a folder. */
	node->anchored = is_on_disk(walk, st) && (S_ISDIR(st->stx_mode) || is_mount_root(st));
	return node;
}

static void add_link(struct walk *walk, const char *path)
{
	char target[PATH_MAX] = "";

	if (readlink(path, target, sizeof(target) - 1) > 0)
		add(walk, path, NODE_LINK, target, false);
}

/* Returns the grant that shows @path: the innermost, and of two in one place the later. */
static const struct grant *grant_of(const struct rules *rules, const char *path)
{
	const struct grant *found = NULL;

	for (const struct grant *grant = rules->grants; grant->place; grant++)
		if (path_in(path, grant->place) && (!found || path_in(grant->place, found->place)))
			found = grant;
	return found;
}

static void add_mounts_below(struct walk *walk, const struct grant *grant)
{
	const struct mount *mount;
	struct statx st;

	for (mount = walk->mounts->items; mount < walk->mounts->end; mount++) {
		const char *rest = path_in(mount->point, grant->source);
		__cleanup(freep) char *path = vyoma_format("%s%s", grant->place, rest ?: "");

		if (rest && *rest && grant_of(walk->rules, path) == grant &&
		    !path_stat(AT_FDCWD, mount->point, &st) && st.stx_mnt_id == mount->id)
			add_bind(walk, path, mount->point, &st, true);
	}
}

/* A granted socket needs its mark in each place where the app sees it. */
static void add_sockets_below(struct walk *walk, const struct grant *grant)
{
	const struct rule *end, *rule = rules_below(walk->rules, grant->source, &end);
	struct statx st;

	for (; rule < end; rule++) {
		__cleanup(freep) char *path =
			vyoma_format("%s%s", grant->place, path_in(rule->path, grant->source));

		if (rule->flags & RULE_SOCKET && grant_of(walk->rules, path) == grant &&
		    !path_stat(AT_FDCWD, rule->path, &st) && S_ISSOCK(st.stx_mode))
			add_bind(walk, path, rule->path, &st, true)->reachable = true;
	}
}

static void add_grant(struct walk *walk, const struct grant *grant, bool bound)
{
	const struct vyoma_dir *dir = &walk->spec->dirs[grant - walk->rules->grants];
	struct node *node;
	struct statx st;

	if (!grant->source || path_stat(AT_FDCWD, grant->source, &st) || !S_ISDIR(st.stx_mode)) {
		walk->err = vyoma_fail(
			ENOENT, "%s, which the app sees as %s, %s", dir->host, dir->guest,
			grant->source ? "is gone: make or mount it again" :
					"leads through a loop or an app's link: remove that link");
		if (!bound || !path_stat(AT_FDCWD, grant->place, &st))
			add_empty(walk, grant->place, bound, false);
		return;
	}
	node = add_bind(walk, grant->place, grant->source, &st, bound);
	node->granted = true;
	if (dir->read_only) {
		add_mounts_below(walk, grant);
	} else {
		node->kind = NODE_WRITABLE;
		/* The next mount in that place reaches the app through the anchor. */
		node->anchored |= is_mount_root(&st) && *grant->source;
	}
	add_sockets_below(walk, grant);
}

/* No other rule holds in a granted folder: the row asks for all of it. */
static void visit_grant(struct walk *walk, const char *path, bool bound)
{
	const struct rule *end, *rule = rules_below(walk->rules, path, &end);

	add_grant(walk, grant_of(walk->rules, path), bound);
	for (; rule < end; rule++)
		if (rule->flags & RULE_GRANT)
			add_grant(walk, grant_of(walk->rules, rule->path), true);
}

/* Editors and package tools add to a name: boot.toml~, .boot.toml.swp, #boot.toml#. */
static bool is_backup_of_hidden(const struct walk *walk, const char *folder, const char *name)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, name + strspn(name, ".#"));

	for (char *end = path + strlen(path); end > path + strlen(folder) + 1; end--) {
		if (isalpha((unsigned char)*end))
			continue;
		*end = '\0';
		if ((rules_at(walk->rules, path) & (RULE_HIDDEN_FILE | RULE_OWN)) ==
		    RULE_HIDDEN_FILE)
			return true;
	}
	return false;
}

static bool has_manifest(const char *folder)
{
	__cleanup(freep) char *path = vyoma_format("%s/vyoma.toml", folder);

	return !access(path, F_OK);
}

static void list_entries(const char *folder, struct vyoma_strings *names)
{
	struct dirent *entry;
	DIR *listing;

	free(watch_path(folder, NULL));
	watch_entries(folder);
	listing = opendir(path_or_root(folder));
	if (!listing)
		return;
	while ((entry = readdir(listing)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			vyoma_strings_add(names, entry->d_name);
	closedir(listing);
}

static void visit_children(struct walk *walk, const char *folder, struct setting setting)
{
	const struct rule *end, *rule = rules_below(walk->rules, folder, &end);
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	unsigned int flags = rules_at(walk->rules, folder);

	if (setting.shown && !setting.bound)
		list_entries(folder, &names);
	for (; rule < end; rule++) {
		const char *rest = rule->path + strlen(folder) + 1;
		__cleanup(freep) char *name = vyoma_need(strndup(rest, strcspn(rest, "/")));

		vyoma_strings_add(&names, name);
	}
	vyoma_strings_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		__cleanup(freep) char *path = vyoma_format("%s/%s", folder, names.items[i]);
		struct setting child = setting;

		if (i && !strcmp(names.items[i], names.items[i - 1]))
			continue;
		if (child.shown && flags & RULE_FILTERED)
			child.shown = !is_backup_of_hidden(walk, folder, names.items[i]);
		/* An app's folder is its own even before it has a row. */
		if (child.shown && flags & RULE_CONFIG)
			child.shown = !has_manifest(path);
		visit(walk, path, child);
	}
}

/* Returns the flags of all rules below @folder, and counts the hidden entries of its own. */
static unsigned int survey(const struct walk *walk, const char *folder, size_t *hidden)
{
	const struct rule *end, *rule = rules_below(walk->rules, folder, &end);
	unsigned int flags = 0;

	for (*hidden = 0; rule < end; rule++) {
		flags |= rule->flags;
		*hidden += rule->flags & RULE_HIDDEN &&
			   !strchr(rule->path + strlen(folder) + 1, '/');
	}
	return flags;
}

/*
 * The host's unmount passes over a bind mount that has another on it. So on a disk, a folder
 * above a grant's place is a tmpfs too, and its files are links into a bind mount elsewhere.
 */
static void visit_above_grant(struct walk *walk, const char *path, const struct statx *st,
			      bool bound)
{
	__cleanup(freep) char *files =
		vyoma_format("/dev/.disk-%llu-%llu", st->stx_mnt_id, st->stx_ino);

	add_bind(walk, files, path, st, false);
	add_empty(walk, path, bound, true);
	visit_children(walk, path, (struct setting){ .shown = true, .files = files });
}

static void visit_folder(struct walk *walk, const char *path, const struct statx *st,
			 struct setting setting)
{
	size_t hidden;
	unsigned int flags = rules_at(walk->rules, path), below = survey(walk, path, &hidden);
	bool closed = !(st->stx_mode & 0001), listed;

	/* The way to the app's own files is opened, but nothing else in a closed folder on it. */
	if (closed && (flags | below) & (RULE_OWN | RULE_WAY) && !(flags & RULE_OWN))
		setting.shown = false;
	listed = (closed && flags & RULE_OWN) ||
		 (!closed && (flags & RULE_FILTERED || hidden >= MANY_HIDDEN));
	if (closed && flags & RULE_FILTERED && !(flags & RULE_OWN))
		setting.shown = false;

	if (!setting.shown || listed) {
		add_empty(walk, path, setting.bound,
			  setting.shown || flags & RULE_WAY || below & RULES_WANTED);
		visit_children(walk, path, (struct setting){ .shown = setting.shown });
	} else if (!closed && !(flags & RULE_OWN) && (below & ~RULES_HARMLESS) == RULE_GRANT &&
		   is_on_disk(walk, st)) {
		visit_above_grant(walk, path, st, setting.bound);
	} else {
		if (!setting.bound || is_mount_root(st))
			add_bind(walk, path, path, st, setting.bound);
		visit_children(walk, path, (struct setting){ .bound = true, .shown = true });
	}
}

static void visit_file(struct walk *walk, const char *path, const struct statx *st,
		       struct setting setting)
{
	unsigned int flags = rules_at(walk->rules, path);
	__cleanup(freep) char *target = NULL, *text = NULL;

	if (flags & (RULE_PASSWD | RULE_GROUP) && st->stx_mode & 0004)
		text = (flags & RULE_PASSWD ? account_passwd : account_group)(walk->spec, path);
	if (text) {
		add(walk, path, NODE_TEXT, text, setting.bound)->st.stx_mode = S_IFREG;
	} else if (setting.files && !is_mount_root(st)) {
		target = vyoma_format("%s/%s", setting.files, basename(path));
		add(walk, path, NODE_LINK, target, false);
	} else if (!setting.bound || is_mount_root(st)) {
		add_bind(walk, path, path, st, setting.bound);
	}
}

static void visit(struct walk *walk, const char *path, struct setting setting)
{
	unsigned int flags = rules_at(walk->rules, path),
		     below = survey(walk, path, &(size_t){ 0 });
	struct statx st;

	if (flags & RULE_GRANT) {
		visit_grant(walk, path, setting.bound || flags & RULE_FIXED);
		return;
	}
	if (flags & RULE_FIXED) {
		add(walk, path, NODE_FIXED, "", false);
		visit_children(walk, path, (struct setting){});
		return;
	}
	if (flags & RULE_HIDDEN || (flags & RULE_HIDDEN_FILE && !(flags & RULE_OWN)))
		setting.shown = false;
	else if (flags & (RULE_SHOWN | RULE_OWN))
		setting.shown = true;
	if (!setting.shown && !setting.bound && !((flags | below) & RULES_WANTED))
		return;

	if (setting.bound && flags & (RULE_HIDDEN | RULE_FILTERED))
		free(watch_path(path, NULL));
	if (path_stat(AT_FDCWD, path, &st))
		st.stx_mode = 0;
	if (S_ISDIR(st.stx_mode)) {
		visit_folder(walk, path, &st, setting);
	} else if (below & RULE_GRANT) {
		if (!setting.bound)
			add_empty(walk, path, false, true);
		visit_children(walk, path, (struct setting){ .bound = setting.bound });
	} else if (S_ISLNK(st.stx_mode)) {
		if (!setting.bound && (setting.shown || flags & RULE_WAY))
			add_link(walk, path);
	} else if (S_ISSOCK(st.stx_mode) && flags & RULE_SOCKET) {
		add_bind(walk, path, path, &st, setting.bound)->reachable = true;
	} else if (st.stx_mode && setting.shown) {
		visit_file(walk, path, &st, setting);
	}
}

int plan_make(struct plan *plan, const struct vyoma_spec *spec, const struct rules *rules,
	      const struct mounts *mounts)
{
	struct walk walk = { plan, spec, rules, mounts };

	*plan = (struct plan){};
	if (rules_at(rules, "") & RULE_GRANT)
		return vyoma_fail(EINVAL,
				  "a folder cannot take the place of /: choose one under it");
	visit_children(&walk, "", (struct setting){ .shown = true });
	qsort(plan->nodes, plan->count, sizeof(*plan->nodes), path_compare);
	return walk.err;
}

void plan_clear(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		free(plan->nodes[i].path);
		free(plan->nodes[i].source);
	}
	free(plan->nodes);
}

struct node *plan_find(const struct plan *plan, const char *path)
{
	if (!plan->count)
		return NULL;
	return bsearch(&path, plan->nodes, plan->count, sizeof(*plan->nodes), path_compare);
}
