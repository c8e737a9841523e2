// SPDX-License-Identifier: MIT
/* boot.toml, and a copy of the last one that could be read, by which the box boots if need be. */

#include "daemon/base/blocking.h"
#include "daemon/base/config.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

#define COPY "boot.toml" VYOMA_COPY

static char *unsaved; /* the text in use, until the copy has it */
static bool in_use_is_blank;
static bool faulty;

/* A power cut soon after a file was saved can leave it blank. */
static bool is_blank(const char *text)
{
	if (VYOMA_STARTS(text, strlen(text), VYOMA_BOM))
		text += strlen(VYOMA_BOM);
	return !text[strspn(text, " \t\r\n")];
}

static int refuse_blank(void)
{
	return vyoma_fail(
		EINVAL,
		"%s/boot.toml is empty: restore it, or write 'apps = []' in it to stop every app",
		vyomad.config);
}

int config_load_at_boot(struct vyoma_boot *boot)
{
	__cleanup(freep) char *path = vyoma_format("%s/" COPY, vyomad.state), *why = NULL;
	int err = vyoma_boot_load(boot, vyomad.config);
	struct vyoma_boot copy;

	if (!err && !is_blank(boot->text))
		return 0;
	if (!err)
		refuse_blank();
	why = vyoma_need(strdup(vyoma_error()));
	if (vyoma_boot_load_copy(&copy, vyomad.config, path) || is_blank(copy.text)) {
		vyoma_boot_clear(&copy);
		return err ? vyoma_fail(-err, "%s", why) : 0;
	}
	vyoma_boot_clear(boot);
	*boot = copy;
	/* Any other problems are in the copy, which the user does not edit. */
	vyoma_strings_clear(&boot->problems);
	vyoma_set_error("the box runs by the last boot.toml that could be read, as %s", why);
	vyoma_strings_add(&boot->problems, vyoma_error());
	return 0;
}

/* For a reload, which takes only a config with no fault at all. */
int config_load_again(struct vyoma_boot *boot)
{
	int err = BLOCKING(vyoma_boot_load(boot, vyomad.config));

	if (!err && boot->problems.count)
		return vyoma_fail(EINVAL, "%s", boot->problems.items[0]);
	if (!err && is_blank(boot->text) && !in_use_is_blank)
		return refuse_blank();
	return err;
}

/* @boot is about to be applied. This takes its text. */
void config_use(struct vyoma_boot *boot)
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
	in_use_is_blank = is_blank(boot->text);
	free(unsaved);
	unsaved = boot->text;
	boot->text = NULL;
}

bool config_is_faulty(void)
{
	return faulty;
}

/* Returns whether the copy is up to date. */
bool config_save_copy(void)
{
	if (unsaved && !vyoma_file_has(vyomad.state, COPY, unsaved) &&
	    BLOCKING(vyoma_file_replace(vyomad.state, COPY, unsaved)))
		return false;
	free(unsaved);
	unsaved = NULL;
	return true;
}
