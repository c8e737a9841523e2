// SPDX-License-Identifier: MIT
/* talker LEDGER: app "tN", which sends numbered lines, answers calls, and keeps what it reads. */

#include <errno.h>
#include <linux/vyoma_line.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

#define BURST 64
#define READ_SIZE (16 << 10) /* more than any read can give, so that none cuts a line */
#define PAGE 4096

static struct ledger *ledger;
static unsigned int self, seed;
static char *journal_end;

/* Returns false if the kernel has taken none of it. */
static bool try_write(const char *text, int len)
{
	errno = 0;
	if (write(STDOUT_FILENO, text, len) != len && errno != EAGAIN)
		err(1, "a write was cut short");
	return !errno;
}

/* A call, like a failure, is alone in its read. Some calls are left to run out of time. */
static void react(const char *text, size_t len, unsigned int clock)
{
	const char *line = text + len - LINE_SIZE;
	char answer[MESSAGE_SIZE];
	unsigned int number;

	if (VYOMA_STARTS(text, len, VYOMA_LINE_FAILED)) {
		number = strtoul(text + strlen(VYOMA_LINE_FAILED), NULL, 16);
		ledger->calls[number].failed = ++ledger->failures;
		return;
	}
	number = strtoul(line + LINE_SIZE / 2, NULL, 16);
	if (kind_of(number) != CALL || VYOMA_STARTS(text, len, VYOMA_LINE_ANSWER))
		return;
	ledger->calls[number].started = clock;
	/* With show_sender, a call comes with the very head that answers it. */
	if (rand_r(&seed) % 32)
		try_write(answer, snprintf(answer, sizeof(answer), "@referee: %s%s%s", line,
					   line == text ? "@reply: " : "", text));
}

/* Returns false at the end of input. */
static bool read_all(void)
{
	for (;;) {
		unsigned int clock = ledger->failures;
		ssize_t len;

		if (journal_end + READ_SIZE >= ledger->journals[self] + JOURNAL_SIZE)
			errx(1, "the journal is full");
		/* A kill would end a read at its first page fault, in the midst of a line. */
		for (size_t at = 0; at <= READ_SIZE; at += PAGE)
			*(volatile char *)&journal_end[at] = '\0';
		len = read(STDIN_FILENO, journal_end, READ_SIZE);
		if (len <= 0)
			return len && errno == EAGAIN;
		react(journal_end, len, clock);
		journal_end += len;
	}
}

static bool claim(unsigned int *number)
{
	ledger->busy[self] = true;
	*number = ledger->next;
	while (*number < ledger->limit)
		if (atomic_compare_exchange_weak(&ledger->next, number, *number + 1))
			return true;
	ledger->busy[self] = false;
	return false;
}

/* Returns whether it has more to send. */
static bool send_some(void)
{
	static char text[2 * MESSAGE_SIZE];
	static int len;
	unsigned int number, to = rand_r(&seed) % TALKERS;

	for (int i = 0; i < BURST; i++) {
		if (!len && !claim(&number))
			return false;
		if (!(rand_r(&seed) % 4))
			to = rand_r(&seed) % TALKERS;
		if (!len) {
			if (kind_of(number) == CALL)
				len = sprintf(text, "@supervisor: deadline %d\n",
					      1 << rand_r(&seed) % 10);
			len += ledger_message(text + len, self, to, number);
		}
		if (!try_write(text, len))
			break;
		len = 0;
	}
	return true;
}

int main(int argc, char **argv)
{
	struct pollfd endpoint = { .fd = STDIN_FILENO };
	const char *name = getenv("VYOMA_NAME");

	if (argc != 2 || !name)
		errx(2, "run it with 'make chaos'");
	ledger = ledger_map(argv[1]);
	self = strtoul(name + 1, NULL, 10);
	seed = getpid();
	/* It is not killed before it is ready, which its first read makes it. */
	journal_end = strchr(ledger->journals[self], '\0');
	journal_end += sprintf(journal_end, BIRTH "%x\n", ledger->next);
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
	while (read_all()) {
		endpoint.events = send_some() ? POLLIN | POLLOUT : POLLIN;
		poll(&endpoint, 1, -1);
	}
	return 0;
}
