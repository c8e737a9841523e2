// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/base/paths.h"

/* Writes to a file that exists, such as one of a cgroup. */
int vyoma_write_file(const char *folder, const char *file, const char *text)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	__cleanup(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return vyoma_fail(errno, "cannot write '%s' to %s: %m", text, path);
	return 0;
}

/* Returns all of a small file, such as one of sysfs, less its last newline; or NULL. */
char *vyoma_read_line(const char *folder, const char *file)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	__cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[4096];
	ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text));

	return len < 0 ? NULL : vyoma_need(strndup(text, len - (len && text[len - 1] == '\n')));
}

/* As "mkdir -p". Only the last gets @mode. */
int vyoma_make_folders(const char *path, mode_t mode)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(path));

	/* On a frozen disk, even a mkdir() of what exists would wait. */
	if (!access(path, F_OK))
		return 0;
	for (char *slash = copy;
	     *slash && (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
	if (mkdir(path, mode) && errno != EEXIST)
		return vyoma_fail(errno, "cannot make %s: %m", path);
	return 0;
}

char *vyoma_name_path(const char *folder, const char *name, const char *suffix)
{
	char *path = vyoma_format("%s/%s%s", folder, name, suffix);
	char *slash = memchr(path + strlen(folder) + 1, '/', strlen(name));

	if (slash)
		*slash = '+';
	return path;
}

char *vyoma_cgroup_of(pid_t pid)
{
	__cleanup(freep) char *folder = vyoma_format("/proc/%d", pid);
	__cleanup(freep) char *text = vyoma_read_line(folder, "cgroup");
	const char *line = text ? strstr(text, "0::/") : NULL;

	return line ? vyoma_format(VYOMA_CGROUP_TOP "%s", line + 3) : NULL;
}

char *vyoma_sibling(const char *program)
{
	char self[PATH_MAX] = "";
	/* Not realpath(), which fails once an upgrade has replaced this program's file. */
	bool found = readlink("/proc/self/exe", self, sizeof(self) - 1) > 0;

	return vyoma_format("%s/%s", found ? dirname(self) : "/proc/self/exe", program);
}
