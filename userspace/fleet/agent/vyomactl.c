// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "fleet/agent/vyomactl.h"

#define OWN_NAME "vyomactl: "

static __attribute__((noreturn)) void become(const struct child *child, const char *program,
					     const char *const argv[])
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(child->out, STDOUT_FILENO);
	dup2(child->err, STDERR_FILENO);
	execv(program, (char *const *)argv);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", program);
	_exit(127);
}

int child_start(struct child *child, const char *const argv[])
{
	__cleanup(freep) char *program = vyoma_sibling("vyomactl");
	int err;

	*child = (struct child){ .pid = -1, .ended = -1 };
	child->out = memfd_create("out", MFD_CLOEXEC);
	child->err = memfd_create("err", MFD_CLOEXEC);
	if (child->out >= 0 && child->err >= 0)
		child->pid = fork();
	if (!child->pid)
		become(child, program, argv);
	if (child->pid > 0)
		child->ended = pidfd_open(child->pid, 0);
	if (child->ended >= 0)
		return 0;
	err = errno;
	if (child->pid > 0)
		child_finish(child, 0);
	child_clear(child);
	return vyoma_fail(err, "cannot run %s: %s", program, strerror(err));
}

static bool read_tail(int fd, struct vyoma_blob *text, size_t most)
{
	size_t size = lseek(fd, 0, SEEK_END), len = size < most ? size : most;
	const char *newline;
	ssize_t got;

	text->data = vyoma_need(calloc(1, len + 1));
	got = pread(fd, text->data, len, (off_t)(size - len));
	text->len = got > 0 ? got : 0;
	if (size == len)
		return false;
	newline = memchr(text->data, '\n', text->len);
	len = newline ? (size_t)(newline + 1 - text->data) : text->len;
	text->len -= len;
	memmove(text->data, text->data + len, text->len + 1);
	return true;
}

int child_finish(struct child *child, int64_t deadline)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob said = {};
	struct pollfd end = { .fd = child->ended, .events = POLLIN };
	bool late = poll(&end, 1, vyoma_ms_until(deadline)) <= 0;
	const char *sentence;
	int status = -1;

	if (late)
		kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	if (!status)
		return 0;
	if (late)
		return vyoma_fail(ETIMEDOUT, "vyomactl took too long: check the disk of this box");
	read_tail(child->err, &said, 4096);
	sentence = said.data;
	if (!strncmp(sentence, OWN_NAME, strlen(OWN_NAME)))
		sentence += strlen(OWN_NAME);
	if (!*sentence)
		return vyoma_fail(EIO, "vyomactl was killed: check the memory of this box");
	return vyoma_fail(EIO, "%.*s", (int)strcspn(sentence, "\n"), sentence);
}

bool child_output(const struct child *child, struct vyoma_blob *text, size_t most)
{
	return read_tail(child->out, text, most);
}

void child_clear(struct child *child)
{
	closep(&child->ended);
	closep(&child->out);
	closep(&child->err);
	*child = (struct child){ .ended = -1, .out = -1, .err = -1 };
}
