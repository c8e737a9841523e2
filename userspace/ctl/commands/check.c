// SPDX-License-Identifier: MIT
/* check: what the daemon would make of a config, with neither daemon nor module. */

#include <fnmatch.h>
#include <libgen.h>

#include "ctl/commands/check.h"
#include "ctl/view/print.h"
#include "lib/config/boot.h"
#include "lib/config/manifest.h"

static void check_manifest(const char *path, struct vyoma_boot *boot, struct vyoma_strings *names)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
	__cleanup(freep) char *notice = NULL;

	if (vyoma_manifest_load(&spec, path, &notice))
		vyoma_strings_add(&boot->problems, vyoma_error());
	else
		vyoma_strings_add(names, spec.name.text);
	if (notice)
		vyoma_strings_add(&boot->notices, notice);
}

static void check_boot(const char *folder, struct vyoma_boot *boot, struct vyoma_strings *names)
{
	if (vyoma_boot_load(boot, folder))
		vyoma_strings_add(&boot->problems, vyoma_error());
	for (size_t i = 0; i < boot->row_count; i++)
		vyoma_strings_add(names, vyoma_row_name(boot->rows[i]));
}

static bool has_file(const char *folder, const char *file)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);

	return !access(path, F_OK);
}

/* If @path is boot.toml, boot.d or a file of rows in that, returns their folder, to be freed. */
static char *folder_of_rows(const char *path)
{
	__cleanup(freep) char *here = get_current_dir_name();
	__cleanup(freep) char *copy = vyoma_need(strdup(path));
	__cleanup(freep) char *name = vyoma_need(strdup(basename(copy)));
	char *folder = dirname(copy);

	if (!strcmp(name, VYOMA_BOOT_FILE) || !strcmp(name, VYOMA_BOOT_FOLDER))
		return vyoma_need(strdup(folder));
	if (here && !strcmp(folder, "."))
		folder = here;
	if (!strcmp(basename(folder), VYOMA_BOOT_FOLDER) && !access(path, F_OK) &&
	    (!strcmp(name, ".") || !fnmatch("[!.]*.toml", name, FNM_CASEFOLD)))
		return vyoma_need(strdup(dirname(folder)));
	return NULL;
}

int ctl_check(const struct request *req)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};
	__cleanup(freep) char *in_use = realpath(VYOMA_RUN_DIR "/config", NULL);
	__cleanup(freep) char *path = vyoma_need(strdup(req->arg_count ? req->args[0] :
							req->config    ?:
							in_use	       ?:
									 VYOMA_CONFIG_DIR));
	__cleanup(freep) char *folder = folder_of_rows(path);

	if (folder)
		check_boot(folder, &boot, &names);
	else if (has_file(path, ".") &&
		 (has_file(path, VYOMA_BOOT_FILE) || has_file(path, VYOMA_BOOT_FOLDER) ||
		  !has_file(path, "vyoma.toml")))
		check_boot(path, &boot, &names);
	else
		check_manifest(path, &boot, &names);

	if (req->options & OPT_JSON) {
		json_print(json_pack("{s:o,s:o,s:o}", "apps", json_strings(&names), "problems",
				     json_strings(&boot.problems), "notices",
				     json_strings(&boot.notices)));
		return !!boot.problems.count;
	}
	for (size_t i = 0; i < boot.notices.count; i++)
		warnx("%s", boot.notices.items[i]);
	for (size_t i = 0; i < boot.problems.count; i++)
		warnx("%s", boot.problems.items[i]);
	if (boot.problems.count)
		return EXIT_FAILURE;
	printf("ok: %zu app%s", names.count, names.count == 1 ? "" : "s");
	for (size_t i = 0; i < names.count; i++)
		printf("%s %s", i ? "," : ":", names.items[i]);
	putchar('\n');
	return 0;
}
