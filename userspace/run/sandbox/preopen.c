// SPDX-License-Identifier: MIT
/*
 * A granted folder is looked up again for each call of the app that uses it. So the app sees a
 * mount at once, it pins no disk, and nothing has to watch the host. Where the app's user has no
 * right to the path, its loader does the look-up, and passes the descriptor back.
 */

#include <fcntl.h>
#include <sys/socket.h>

#include "lib/base/channel.h"
#include "run/base/run.h"
#include "run/sandbox/hostpath.h"
#include "run/sandbox/preopen.h"

static struct hostpath *paths;
static size_t count;

static int *pinned;
static size_t pinned_count;

/* The ends of a socket pair. A request is an index, and its answer is 0 or a negative errno. */
static int app_end = -1, loader_end = -1;

void preopen_prepare(const struct vyoma_spec *spec)
{
	while (count) {
		free(paths[--count].given);
		free(paths[count].at_start);
	}
	paths = vyoma_need(reallocarray(paths, spec->dir_count + 1, sizeof(*paths)));
	for (; count < spec->dir_count; count++)
		hostpath_init(&paths[count], spec->dirs[count].host, spec->dirs[count].read_only);
}

void preopen_connect(void)
{
	int ends[2];

	if (!count)
		return;
	closep(&loader_end);
	must(vyoma_channel_pair(ends));
	app_end = ends[0];
	loader_end = ends[1];
}

void preopen_keep_end(bool is_app)
{
	int *other = is_app ? &loader_end : &app_end;

	closep(other);
	*other = -1;
}

int preopen_fd(void)
{
	return loader_end;
}

static int answer(int folder)
{
	int error = folder < 0 ? folder : 0;

	return vyoma_channel_send(loader_end, &error, sizeof(error), &folder, 1);
}

void preopen_serve(void)
{
	size_t index;

	if (recv(loader_end, &index, sizeof(index), 0) == sizeof(index) && index < count) {
		__cleanup(closep) int folder = hostpath_open(paths, count, index);
		int err = answer(folder);

		if (!err || !answer(err))
			return;
	}
	close(loader_end);
	loader_end = -1;
}

int preopen_pin(size_t index)
{
	int folder = hostpath_open(paths, count, index);

	if (folder < 0)
		errx(EXIT_RUNNER, "cannot open %s: %s", paths[index].given, strerror(-folder));
	pinned = vyoma_need(reallocarray(pinned, pinned_count + 1, sizeof(*pinned)));
	pinned[pinned_count++] = folder;
	return folder;
}

void preopen_unpin(void)
{
	while (pinned_count)
		close(pinned[--pinned_count]);
}

static int ask_loader(size_t index)
{
	int error = -EIO, folder = -1;
	ssize_t len = vyoma_channel_send(app_end, &index, sizeof(index), NULL, 0) ?:
			      vyoma_channel_receive(app_end, &error, sizeof(error), &folder, 1, 0);

	if (len < 0)
		return (int)len;
	return error ?: folder < 0 ? -EMFILE : folder;
}

int preopen_open(size_t index)
{
	int folder = hostpath_open(paths, count, index);

	return folder == -EACCES && app_end >= 0 ? ask_loader(index) : folder;
}
