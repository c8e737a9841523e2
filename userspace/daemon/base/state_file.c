// SPDX-License-Identifier: MIT
/*
 * Where state.json is kept: in the state folder, with a copy beside it, and under /run. The
 * last is for the next daemon of this boot, if the disk has failed or could not be written.
 */

#include <jansson.h>

#include "daemon/base/blocking.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state_file.h"
#include "lib/base/files.h"
#include "lib/base/problems.h"

#define FILE_NAME "state.json"

/* The file on the disk is a later Vyoma's, and is not ours to write. */
static bool is_foreign;

static json_t *read_json(const char *folder, const char *file)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	__cleanup(closep) int fd = vyoma_file_open(path);
	FILE *stream = fd < 0 ? NULL : vyoma_need(fdopen(dup(fd), "r"));
	json_t *json = stream ? json_loadf(stream, 0, NULL) : NULL;

	if (stream)
		fclose(stream);
	return json;
}

static json_int_t version_of(const json_t *state)
{
	return json_integer_value(json_object_get(state, "version"));
}

static bool is_sound(const json_t *state)
{
	return version_of(state) == STATE_VERSION && json_is_object(json_object_get(state, "apps"));
}

/* The notice stays until the end of this run, since nobody may be looking when it happens. */
static void report_damage(const char *path, bool restored)
{
	bool missing = access(path, F_OK);
	__cleanup(freep) char *text = vyoma_format(
		"%s was %s, and %s", path, missing ? "missing" : "damaged",
		restored ? "has been restored from a copy" :
			   "so was its copy: an app that had been stopped by hand runs again");

	if (!missing)
		vyoma_set_aside(path);
	problem_report(VYOMA_PROBLEM_STATE_DAMAGE, VYOMA_BOX, text);
}

json_t *state_file_read(bool *is_saved)
{
	__cleanup(freep) char *path = vyoma_format("%s/" FILE_NAME, vyomad.state);
	json_auto_t *file = read_json(vyomad.state, FILE_NAME);
	json_auto_t *copy = read_json(vyomad.state, FILE_NAME VYOMA_COPY);
	json_auto_t *memo = read_json(VYOMA_RUN_DIR, FILE_NAME);
	json_t *latest = NULL, *found;
	const char *folder;
	int unsaved = false;

	if (json_unpack(memo, "{s:s,s:b,s:o}", "folder", &folder, "unsaved", &unsaved, "state",
			&latest) ||
	    strcmp(folder, vyomad.state) != 0 || !is_sound(latest))
		latest = NULL;
	is_foreign = version_of(file) > STATE_VERSION;
	if (is_sound(file))
		found = latest && unsaved ? latest : file;
	else
		found = latest ?: is_sound(copy) ? copy : NULL;
	if (!is_sound(file) && !is_foreign && (!access(path, F_OK) || copy || (latest && !unsaved)))
		report_damage(path, found);
	*is_saved = found == file && json_equal(file, copy) && json_equal(file, latest);
	return json_incref(found);
}

json_t *state_file_read_disk(void)
{
	json_auto_t *file = read_json(vyomad.state, FILE_NAME);
	json_auto_t *copy = read_json(vyomad.state, FILE_NAME VYOMA_COPY);

	is_foreign = version_of(file) > STATE_VERSION;
	return json_incref(is_sound(file) ? file : is_sound(copy) ? copy : NULL);
}

static int write_disk(const json_t *state)
{
	__cleanup(freep) char *text = vyoma_need(json_dumps(state, JSON_INDENT(1)));

	if (is_foreign)
		return vyoma_fail(EPROTONOSUPPORT,
				  "%s/" FILE_NAME
				  " is not of format %d: use the vyomad that wrote it",
				  vyomad.state, STATE_VERSION);
	return BLOCKING(vyoma_make_folders(vyomad.state, 0700) ?:
				vyoma_file_replace_both(vyomad.state, FILE_NAME, text));
}

int state_file_write(json_t *state)
{
	int err = write_disk(state);
	__cleanup(freep) char *why = vyoma_need(strdup(vyoma_error()));
	__cleanup(freep) char *problem =
		err ? vyoma_format("the state is kept in memory only: %s", why) : NULL;
	json_auto_t *memo = json_pack("{s:s,s:b,s:O}", "folder", vyomad.state, "unsaved", !!err,
				      "state", state);
	__cleanup(freep) char *text = json_dumps(memo, 0);

	if (text)
		vyoma_file_replace(VYOMA_RUN_DIR, FILE_NAME, text);
	problem_report(VYOMA_PROBLEM_STATE, VYOMA_BOX, problem);
	return err ? vyoma_fail(-err, "%s", why) : 0;
}
