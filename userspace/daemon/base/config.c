// SPDX-License-Identifier: MIT
/* The files of rows, and copies of the last that could be read, by which the box boots if need be. */

#include "daemon/base/blocking.h"
#include "daemon/base/config.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "lib/base/files.h"

#define MAIN_COPY "boot.toml" VYOMA_COPY

/* One JSON object has all of boot.d, so that saving it takes one write however many files it has. */
#define FOLDER_COPY "boot.d" VYOMA_COPY

static json_t *in_use; /* true for each file that is not blank */
static char *unsaved_main, *unsaved_folder; /* the texts in use, until the copies have them */
static bool faulty;

static json_t *read_copies(void)
{
	__cleanup(freep) char *main_path = vyoma_format("%s/" MAIN_COPY, vyomad.state);
	__cleanup(freep) char *folder_path = vyoma_format("%s/" FOLDER_COPY, vyomad.state);
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	int fd = vyoma_file_open(folder_path);
	FILE *file = fd < 0 ? NULL : vyoma_need(fdopen(fd, "r"));
	json_auto_t *folder = file ? json_loadf(file, 0, NULL) : NULL;
	json_t *copies = vyoma_need(json_object());

	if (file)
		fclose(file);
	json_object_update(copies, folder);
	if (!vyoma_config_read_text(&text, main_path) && !vyoma_boot_is_blank(text.data))
		json_object_set_new(copies, VYOMA_BOOT_FILE, json_stringn(text.data, text.len));
	return copies;
}

int config_load_at_boot(struct vyoma_boot *boot)
{
	json_auto_t *copies = read_copies();

	return vyoma_boot_load_after(boot, vyomad.config, copies);
}

/* For a reload, which takes only a config with no fault at all. */
int config_load_again(struct vyoma_boot *boot)
{
	int err = BLOCKING(vyoma_boot_load_after(boot, vyomad.config, in_use));

	if (!err && boot->problems.count)
		return vyoma_fail(EINVAL, "%s", boot->problems.items[0]);
	return err;
}

static void note_texts(json_t *texts)
{
	const char *main_text = json_string_value(json_object_get(texts, VYOMA_BOOT_FILE));
	json_auto_t *folder = vyoma_need(json_copy(texts));
	const char *file;
	json_t *text;

	json_decref(in_use);
	in_use = vyoma_need(json_object());
	json_object_foreach(texts, file, text)
		json_object_set_new(in_use, file, json_true());
	free(unsaved_main);
	unsaved_main = main_text ? vyoma_need(strdup(main_text)) : NULL;
	json_object_del(folder, VYOMA_BOOT_FILE);
	free(unsaved_folder);
	unsaved_folder = vyoma_need(json_dumps(folder, JSON_INDENT(1)));
}

/* @boot is about to be applied. */
void config_use(const struct vyoma_boot *boot)
{
	__cleanup(freep) char *problem = NULL;

	faulty = boot->problems.count;
	for (size_t i = 0; i < boot->problems.count; i++)
		warnx("%s", boot->problems.items[i]);
	if (boot->problems.count > 1)
		problem = vyoma_format("%s (and %zu more: see 'vyomactl check')",
				       boot->problems.items[0], boot->problems.count - 1);
	vyoma_problem_set(VYOMA_PROBLEM_CONFIG, VYOMA_BOX,
			  problem	 ?:
				  faulty ? boot->problems.items[0] :
					   NULL);
	note_texts(boot->texts);
}

bool config_is_faulty(void)
{
	return faulty;
}

static bool save(const char *copy, char **unsaved)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", vyomad.state, copy);
	/* A box that has never used boot.d gets no copy of it. */
	bool needed = *unsaved && (strcmp(*unsaved, "{}") != 0 || !access(path, F_OK));

	if (needed && !vyoma_file_has(vyomad.state, copy, *unsaved) &&
	    BLOCKING(vyoma_file_replace(vyomad.state, copy, *unsaved)))
		return false;
	free(*unsaved);
	*unsaved = NULL;
	return true;
}

/* Returns whether the copies are up to date. */
bool config_save_copy(void)
{
	return save(MAIN_COPY, &unsaved_main) && save(FOLDER_COPY, &unsaved_folder);
}
