// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/base/problems.h"
#include "lib/config/access.h"
#include "run/base/run.h"
#include "run/sandbox/secrets.h"
#include "run/view/watches.h"

#define SECRETS_DIR VYOMA_RUN_DIR "/secrets"

/* It is named for the runner, since two versions of an app can run at once. */
static char *folder_of(const struct vyoma_spec *spec)
{
	return vyoma_format(SECRETS_DIR "/%s", basename(spec->socket));
}

/* With a link in a folder that it can write to, an app could have root read any file for it. */
static int load(struct vyoma_blob *bytes, const char *secret)
{
	const char *path = strchr(secret, '=') + 1;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	__cleanup(freep) char *real = watch_path(path, NULL), *opened = NULL;
	__cleanup(closep) int file =
		real ? (int)syscall(SYS_openat2, AT_FDCWD, real, &how, sizeof(how)) : -1;
	int name_len = (int)(path - 1 - secret);

	if (file < 0)
		return vyoma_fail(
			EINVAL, "the secret %.*s: cannot open %s: %s", name_len, secret, path,
			real ? strerror(errno) : "it leads through a loop or an app's link");
	opened = vyoma_format("%.*s=/proc/self/fd/%d", name_len, secret, file);
	return vyoma_secret_load(bytes, opened);
}

static int copy(const char *secret, const char *folder, uid_t owner)
{
	__cleanup(freep) char *path =
		vyoma_format("%s/%.*s", folder, (int)strcspn(secret, "="), secret);
	__cleanup(vyoma_blob_clear) struct vyoma_blob bytes = {};
	__cleanup(closep) int file = -1;
	int err = load(&bytes, secret);

	if (err)
		return err;
	unlink(path);
	file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	if (file < 0 || fchown(file, owner, owner))
		return vyoma_cannot_write(path);
	return vyoma_write_all(file, bytes.data, bytes.len);
}

/* A runner that was killed can have left the folder, with secrets that the app no longer gets. */
static int make_folder(const char *folder, uid_t owner)
{
	int err = vyoma_make_folders(SECRETS_DIR, 0700) ?: vyoma_remove_tree(folder);

	if (!err && (mkdir(folder, 0500) || chown(folder, owner, owner)))
		return vyoma_cannot_write(folder);
	return err;
}

void secrets_provide(struct vyoma_spec *spec)
{
	__cleanup(freep) char *folder = NULL, *problem = NULL;
	static bool is_made;
	int err;

	if (!spec->secrets.count)
		return;
	folder = folder_of(spec);
	err = is_made && !access(folder, F_OK) ? 0 : make_folder(folder, spec->uid);
	for (size_t i = 0; !err && i < spec->secrets.count; i++)
		err = copy(spec->secrets.items[i], folder, spec->uid);
	if (err) {
		problem = vyoma_format("cannot start: %s", vyoma_error());
		vyoma_problem_set(VYOMA_PROBLEM_START, spec->name.text, problem);
		errx(EXIT_RUNNER, "%s", problem);
	}
	if (!is_made)
		vyoma_spec_mount(spec, folder, VYOMA_SECRETS_MOUNT, true);
	is_made = true;
}

void secrets_remove(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *folder = spec->secrets.count ? folder_of(spec) : NULL;

	if (folder)
		vyoma_remove_tree(folder);
}
