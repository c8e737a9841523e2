// SPDX-License-Identifier: MIT

#include <dirent.h>

#include "lib/base/files.h"
#include "lib/base/problems.h"
#include "lib/base/text.h"

char *vyoma_problem_folder(enum vyoma_problem kind)
{
	static const char *const words[VYOMA_PROBLEM_KINDS] = {
		[VYOMA_PROBLEM_CONFIG] = "config",
		[VYOMA_PROBLEM_STATE] = "state",
		[VYOMA_PROBLEM_STATE_DAMAGE] = "state-damage",
		[VYOMA_PROBLEM_STORE] = "store",
		[VYOMA_PROBLEM_STORE_DAMAGE] = "store-damage",
		[VYOMA_PROBLEM_START] = "start",
		[VYOMA_PROBLEM_DATA] = "data",
		[VYOMA_PROBLEM_DISK_FULL] = "disk-full",
		[VYOMA_PROBLEM_LOG] = "log",
		[VYOMA_PROBLEM_SYSLOG] = "syslog",
		[VYOMA_PROBLEM_CACHE] = "cache",
		[VYOMA_PROBLEM_VIEW] = "view",
		[VYOMA_PROBLEM_NO_MEMORY_LIMIT] = "no-memory-limit",
		[VYOMA_PROBLEM_NO_CPU_LIMIT] = "no-cpu-limit",
		[VYOMA_PROBLEM_NO_INOTIFY] = "no-inotify",
	};

	return vyoma_format(VYOMA_RUN_DIR "/problems/%s", words[kind]);
}

bool vyoma_problem_set(enum vyoma_problem kind, const char *name, const char *text)
{
	__cleanup(freep) char *folder = vyoma_problem_folder(kind);
	__cleanup(freep) char *path = vyoma_name_path(folder, name, "");
	__cleanup(freep) char *shown = NULL, *old = NULL;

	if (!text)
		return !unlink(path);
	shown = vyoma_escape(text, strlen(text));
	old = vyoma_read_line(folder, basename(path));
	if (old && !strcmp(old, shown))
		return false;
	vyoma_make_folders(folder, 0700);
	vyoma_file_replace(folder, basename(path), shown);
	return true;
}

char *vyoma_problem_get(enum vyoma_problem kind, const char *name)
{
	__cleanup(freep) char *folder = vyoma_problem_folder(kind);
	__cleanup(freep) char *path = vyoma_name_path(folder, name, "");

	return vyoma_read_line(folder, basename(path));
}

void vyoma_problems_of(const char *name, struct vyoma_strings *list)
{
	for (int kind = 0; kind < VYOMA_PROBLEM_KINDS; kind++) {
		__cleanup(freep) char *text = vyoma_problem_get(kind, name);

		if (text)
			vyoma_strings_add(list, text);
	}
}

void vyoma_problem_names(enum vyoma_problem kind, struct vyoma_strings *names)
{
	__cleanup(freep) char *folder = vyoma_problem_folder(kind);
	DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		char *plus = strchr(entry->d_name, '+');

		if (plus)
			*plus = '/';
		/* No name has a dot, and a file that is still being written has. */
		if (!strchr(entry->d_name, '.'))
			vyoma_strings_add(names, entry->d_name);
	}
	closedir(listing);
}
