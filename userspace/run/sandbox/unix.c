// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "run/sandbox/refusal.h"
#include "run/sandbox/unix.h"

/* So many at a time, or an app could keep the loader from its other work. */
#define BATCH 32

/* Each address is looked up once for an instance, since that work is outside its cpu limit. */
#define ADDRESSES_MAX 256

static int reports[2] = { -1, -1 };
static struct vyoma_strings seen;

int unix_confine(int control, int socket, uid_t owner)
{
	if (reports[0] < 0 && pipe2(reports, O_CLOEXEC | O_NONBLOCK))
		return -errno;
	/* Programs call fchmod() on a socket, to set the mode of the file that bind() will make. */
	if (fchown(socket, owner, owner) ||
	    ioctl(control, VYOMA_IOC_CONFINE, &(struct vyoma_confine){ socket, reports[1] }))
		return -errno;
	return 0;
}

int unix_reports_fd(void)
{
	return reports[0];
}

static bool host_has_abstract(const char *name)
{
	__cleanup(freep) char *entry = vyoma_format(" @%s", name), *line = NULL;
	FILE *table = fopen("/proc/net/unix", "re");
	bool found = false;
	size_t size = 0;

	if (!table)
		return false;
	/* The table shows the NULs that pad a name as more '@'. */
	while (!found && getline(&line, &size, table) > 0) {
		const char *at = strstr(line, entry);

		found = at && strchr("@\n", at[strlen(entry)]);
	}
	fclose(table);
	return found;
}

/* Programs try for sockets that no box need have, and that is no refusal. */
static void explain(const struct vyoma_spec *spec, const struct vyoma_unreached *unreached)
{
	char path[sizeof(unreached->path) + 1] = "";
	__cleanup(freep) char *grant = NULL, *key = NULL;
	struct stat st;

	memcpy(path, unreached->path, sizeof(unreached->path));
	key = vyoma_format("%u%c%s", unreached->refused, *path ?: '@', path + 1);
	if (seen.count == ADDRESSES_MAX || vyoma_strings_has(&seen, key))
		return;
	vyoma_strings_add(&seen, key);
	if (!*path) {
		if (host_has_abstract(path + 1))
			refusal_note(NULL, "connect to the abstract socket @%s", path + 1);
		return;
	}
	if (!unreached->refused && (*path != '/' || stat(path, &st) || !S_ISSOCK(st.st_mode)))
		return;
	/* It has only just been made, and the app's view will have it in a moment. */
	if (vyoma_strings_has(&spec->sockets, path))
		return;
	grant = vyoma_format("sockets = [\"%s\"] to the app's row", path);
	refusal_note(grant, "connect to the socket %s", path);
}

void unix_explain_failures(const struct vyoma_spec *spec)
{
	struct vyoma_unreached batch[BATCH];
	ssize_t len = read(reports[0], batch, sizeof(batch));

	for (ssize_t i = 0; i < len / (ssize_t)sizeof(*batch); i++)
		explain(spec, &batch[i]);
}

void unix_forget_failures(void)
{
	vyoma_strings_clear(&seen);
}
