// SPDX-License-Identifier: MIT
/*
 * state.json: each app's user id, its package, and what an operator has told it to do.
 * All else that a new daemon needs it learns from the kernel, so a restart writes nothing.
 *
 * A "run" lasts from the first daemon of a boot to a shutdown, through any number
 * of daemons. Deaths from before it are not ours to sweep up.
 */

#include <sys/stat.h>

#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/base/state_file.h"
#include "lib/base/text.h"
#include "lib/base/users.h"

static json_t *state, *apps;
static json_t *uids; /* a set, of those that the apps have */
static bool dirty;

static const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static json_t *run_field(const char *key)
{
	return json_object_get(json_object_get(state, "run"), key);
}

void state_end_run(void)
{
	const char *name;
	json_t *app;

	json_object_del(state, "run");
	json_object_foreach(apps, name, app)
		json_object_del(app, "started");
	dirty = true;
}

/* Returns false if @uid is not one for an app, or is another's. */
static bool claim_uid(json_int_t uid)
{
	char key[24];

	snprintf(key, sizeof(key), "%lld", uid);
	if (uid < FIRST_MANAGED_UID || uid >= FIRST_MANAGED_UID + MANAGED_UIDS ||
	    json_object_get(uids, key))
		return false;
	json_object_set_new(uids, key, json_true());
	return true;
}

/* Takes over @next. One wrong bit can leave sound JSON with a user id that must not be used. */
static void use_state(json_t *next)
{
	const char *name;
	json_t *app;

	json_decref(state);
	json_decref(uids);
	state = next;
	apps = json_object_get(state, "apps");
	uids = vyoma_need(json_object());
	json_object_foreach(apps, name, app)
		if (!claim_uid(json_integer_value(json_object_get(app, "uid"))))
			json_object_del(app, "uid");
}

void state_load(void)
{
	__cleanup(freep) char *boot = vyoma_read_line("/proc/sys/kernel/random", "boot_id");
	bool is_saved;

	if (!boot)
		err(EXIT_FAILURE, "cannot read the id of this boot: mount /proc");
	use_state(state_file_read(&is_saved) ?:
			  vyoma_need(json_pack("{s:i,s:{}}", "version", STATE_VERSION, "apps")));
	dirty = !is_saved;
	if (strcmp(json_string_value(run_field("boot")) ?: "", boot) != 0) {
		state_end_run();
		json_object_set_new(state, "run",
				    json_pack("{s:s,s:I}", "boot", boot, "began_ms",
					      (json_int_t)vyoma_now_ms()));
	}
}

/* Another disk is where the state folder was. Returns whether that has brought a state along. */
bool state_load_new_disk(void)
{
	json_auto_t *run = json_incref(json_object_get(state, "run"));
	json_t *found = state_file_read_disk();

	dirty = true;
	if (!found)
		return false;
	use_state(found);
	state_end_run();
	json_object_set(state, "run", run);
	return true;
}

/* A failure keeps no app down: "status" tells of it, and it is tried again. */
int state_save(void)
{
	int err;

	if (!dirty)
		return 0;
	/* First, since the state can change again while it is written. */
	dirty = false;
	err = state_file_write(state);
	dirty |= err;
	return err;
}

bool state_is_saved(void)
{
	return !dirty;
}

/*
 * Returns the owner of the app's data, or else a user id derived from its name. So the app keeps
 * its user id if the state is lost.
 */
static json_int_t new_uid(const char *name)
{
	__cleanup(freep) char *data = data_path(name);
	uint32_t offset = vyoma_fingerprint(name) % MANAGED_UIDS;
	struct stat st;

	if (!stat(data, &st) && claim_uid(st.st_uid))
		return st.st_uid;
	while (!claim_uid(FIRST_MANAGED_UID + offset))
		offset = (offset + 1) % MANAGED_UIDS;
	return FIRST_MANAGED_UID + offset;
}

static json_t *app_of(const char *name)
{
	json_t *app = json_object_get(apps, name);

	if (!json_is_object(app)) {
		app = vyoma_need(json_object());
		json_object_set_new(apps, name, app);
	}
	if (!json_object_get(app, "uid")) {
		json_object_set_new(app, "uid", json_integer(new_uid(name)));
		dirty = true;
	}
	return app;
}

uint32_t state_uid(const char *name)
{
	return json_integer_value(json_object_get(app_of(name), "uid"));
}

/*
 * Records which package the app's data belongs to, or "" for none. Nothing else links the name of a
 * driver to its package.
 */
void state_set_package(const char *name, const char *package)
{
	json_t *app = app_of(name);

	if (!strcmp(text_in(app, "package"), package))
		return;
	json_object_del(app, "package");
	if (*package)
		json_object_set_new(app, "package", json_string(package));
	dirty = true;
}

static void apps_with(const char *key, const char *text, struct vyoma_strings *names)
{
	const char *name;
	json_t *app;

	json_object_foreach(apps, name, app)
		if (!strcmp(text_in(app, key), text))
			vyoma_strings_add(names, name);
}

void state_apps_of(const char *package, struct vyoma_strings *names)
{
	apps_with("package", package, names);
}

/* The version that was installed while none of the package's apps could be tried; or "". */
const char *state_untried(const char *package)
{
	return text_in(json_object_get(state, "untried"), package);
}

void state_set_untried(const char *package, const char *version)
{
	if (!strcmp(state_untried(package), version))
		return;
	if (!json_is_object(json_object_get(state, "untried")))
		json_object_set_new(state, "untried", json_object());
	json_object_del(json_object_get(state, "untried"), package);
	if (*version)
		json_object_set_new(json_object_get(state, "untried"), package,
				    json_string(version));
	dirty = true;
	state_save();
}

/* The names that a row's @pattern has made, from the one whose device was seen longest ago. */
void state_instances_of(const char *pattern, struct vyoma_strings *names)
{
	apps_with("pattern", pattern, names);
}

/* The members of a JSON object keep their order, so the latest is the last. */
void state_note_instance(const char *name, const char *pattern)
{
	json_t *app = json_incref(app_of(name));

	dirty |= strcmp(text_in(app, "pattern"), pattern) != 0;
	json_object_set_new(app, "pattern", json_string(pattern));
	json_object_del(apps, name);
	json_object_set_new(apps, name, app);
}

void state_forget(const char *name)
{
	char key[24];

	snprintf(key, sizeof(key), "%u", state_uid(name));
	json_object_del(uids, key);
	json_object_del(apps, name);
	dirty = true;
}

enum order state_order(const char *name)
{
	if (json_is_true(json_object_get(app_of(name), "stopped")))
		return ORDER_STOPPED;
	return json_is_true(json_object_get(app_of(name), "started")) ? ORDER_STARTED : ORDER_NONE;
}

int state_set_order(const char *name, enum order order)
{
	if (order == state_order(name))
		return order == ORDER_STOPPED ? state_save() : 0;
	json_object_del(app_of(name), "stopped");
	json_object_del(app_of(name), "started");
	if (order != ORDER_NONE)
		json_object_set_new(app_of(name), order == ORDER_STOPPED ? "stopped" : "started",
				    json_true());
	dirty = true;
	return state_save();
}

int64_t state_run_began(void)
{
	return json_integer_value(run_field("began_ms"));
}

bool state_is_ours(const struct vyoma_death *death)
{
	return death->how && (int64_t)(death->uptime_ns / 1000000) > state_run_began();
}
