// SPDX-License-Identifier: MIT
/*
 * Makes a file as slow as a disk that hangs, but for one process alone. When that reads the file,
 * this prints "held", and the read waits until this is killed.
 */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fanotify.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int group = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY);
	struct fanotify_event_metadata event;

	if (argc != 3)
		errx(2, "usage: slow_file FILE PID");
	if (group < 0 || fanotify_mark(group, FAN_MARK_ADD, FAN_ACCESS_PERM, AT_FDCWD, argv[1]))
		err(1, "cannot watch %s", argv[1]);
	dprintf(STDOUT_FILENO, "watching\n");
	while (read(group, &event, sizeof(event)) == sizeof(event)) {
		struct fanotify_response allow = { event.fd, FAN_ALLOW };

		if (event.pid == strtol(argv[2], NULL, 10))
			dprintf(STDOUT_FILENO, "held\n");
		else if (write(group, &allow, sizeof(allow)) < 0 || close(event.fd))
			break;
	}
	err(1, "cannot follow the reads of %s", argv[1]);
}
