// SPDX-License-Identifier: MIT
/* check: what the daemon would make of a config, or of this kernel, with neither daemon nor module. */

#include <fnmatch.h>
#include <libgen.h>

#include "ctl/commands/check.h"
#include "ctl/view/print.h"
#include "lib/base/features.h"
#include "lib/config/boot.h"
#include "lib/config/manifest.h"

#define EXIT_DEGRADED 3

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
	if (vyoma_boot_load(boot, folder) || vyoma_boot_check_keyboard(boot))
		vyoma_strings_add(&boot->problems, vyoma_error());
	for (size_t i = 0; i < boot->row_count; i++) {
		vyoma_strings_add(names, vyoma_row_name(boot->rows[i]));
		if (vyoma_link_check_program(boot->rows[i]))
			vyoma_strings_add(&boot->problems, vyoma_error());
	}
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

static int check_config(const struct request *req)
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

static bool is_in_cgroup(enum vyoma_feature feature)
{
	return feature == VYOMA_FEATURE_MEMORY || feature == VYOMA_FEATURE_CPU ||
	       feature == VYOMA_FEATURE_PIDS;
}

static const struct {
	const char *word;
	int status;
	const char *verdict;
} severities[] = {
	[VYOMA_SEVERITY_NOTE] = { "note", 0, "ok: apps run here, with all their limits" },
	[VYOMA_SEVERITY_DEGRADED] = { "degraded", EXIT_DEGRADED,
				      "apps run here, but not with all that they may ask for" },
	[VYOMA_SEVERITY_FATAL] = { "fatal", EXIT_FAILURE, "vyomad does not start here" },
};

static int check_box(const struct request *req)
{
	/* The daemon may have been given a cgroup that has fewer controllers than the kernel. */
	__cleanup(freep) char *in_use = realpath(VYOMA_RUN_DIR "/cgroup", NULL);
	bool has_cgroups = !vyoma_feature_check(VYOMA_FEATURE_CGROUP2, NULL);
	enum vyoma_severity worst = VYOMA_SEVERITY_NOTE;
	json_auto_t *lacks = json_array();

	for (int feature = 0; feature < VYOMA_FEATURE_COUNT; feature++) {
		enum vyoma_severity severity = vyoma_feature_severity(feature);
		const char *word = vyoma_feature_word(feature);

		if ((is_in_cgroup(feature) && !has_cgroups) ||
		    !vyoma_feature_check(feature, in_use ?: VYOMA_CGROUP_TOP))
			continue;
		worst = severity > worst ? severity : worst;
		if (!(req->options & OPT_JSON))
			printf("%-8s  %-8s  %s\n", severities[severity].word, word, vyoma_error());
		json_array_append_new(lacks,
				      json_pack("{s:s,s:s,s:o}", "feature", word, "severity",
						severities[severity].word, "text",
						json_text(vyoma_error(), strlen(vyoma_error()))));
	}
	if (req->options & OPT_JSON)
		json_print(json_incref(lacks));
	else
		puts(severities[worst].verdict);
	return severities[worst].status;
}

int ctl_check(const struct request *req)
{
	if (!(req->options & OPT_BOX))
		return check_config(req);
	if (req->arg_count || req->config)
		errx(EXIT_USAGE, "check --box takes no path: check the config in a second command");
	return check_box(req);
}
