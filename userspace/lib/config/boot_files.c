// SPDX-License-Identifier: MIT
/* Which files hold rows. */

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/config/boot_parts.h"

bool vyoma_boot_is_blank(const char *text)
{
	if (VYOMA_STARTS(text, strlen(text), VYOMA_BOM))
		text += strlen(VYOMA_BOM);
	return !text[strspn(text, " \t\r\n")];
}

static bool is_like(const char *name, const char *pattern)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

/* Editors and package tools add to a name, and so do people who switch a file off. */
static bool is_left_over(const char *name)
{
	return is_like(name, "*~") || is_like(name, "#*#") || is_like(name, "*.toml.*") ||
	       is_like(name, "README*");
}

static void sort_out(struct vyoma_boot *boot, const char *path, const char *name,
		     struct vyoma_strings *files)
{
	__cleanup(freep) char *shown = vyoma_escape(name, strlen(name));
	__cleanup(freep) char *file = vyoma_format(VYOMA_BOOT_FOLDER "/%s", name);
	bool is_toml = !fnmatch("*.toml", name, 0);

	if (is_toml && !strcmp(shown, name)) {
		vyoma_strings_add(files, file);
	} else if (is_toml) {
		vyoma_set_error("%s/%s is not read: give it a name of plain text", path, shown);
		vyoma_strings_add(&boot->problems, vyoma_error());
	} else if (is_like(name, "*.toml") || is_like(name, "*.toml.txt") ||
		   is_like(name, "*.toml ")) {
		vyoma_set_error("%s/%s is not read: rename it to %.*s.toml", path, shown,
				(int)(strcasestr(shown, ".toml") - shown), shown);
		vyoma_strings_add(&boot->problems, vyoma_error());
	} else if (!is_left_over(name)) {
		vyoma_set_error("%s/%s is not read, as its name does not end in .toml", path,
				shown);
		vyoma_strings_add(&boot->notices, vyoma_error());
	}
}

int vyoma_boot_list(struct vyoma_boot *boot, const char *folder, struct vyoma_strings *files)
{
	__cleanup(freep) char *path = vyoma_format("%s/" VYOMA_BOOT_FOLDER, folder);
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	struct dirent **entries;
	struct stat link;
	int count;

	/* A link that leads nowhere is a fault, since its disk may be missing. */
	if (lstat(path, &link) && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	count = scandir(path, &entries, NULL, NULL);
	if (count < 0)
		return vyoma_fail(errno, "cannot list %s: %m: make it a folder that can be read",
				  path);
	while (count--) {
		if (entries[count]->d_name[0] != '.')
			vyoma_strings_add(&names, entries[count]->d_name);
		free(entries[count]);
	}
	free(entries);
	vyoma_strings_sort(&names);
	for (size_t i = 0; i < names.count; i++)
		sort_out(boot, path, names.items[i], files);
	return 0;
}
