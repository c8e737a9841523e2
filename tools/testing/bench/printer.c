// SPDX-License-Identifier: MIT
/*
 * printer [LINK]: for each line "COUNT SIZE PAUSE_US WORD" that it reads, prints COUNT numbered
 * lines of SIZE bytes, filled with WORD, one to a write. With LINK it plays a serial device: it
 * makes LINK lead to a new terminal, and prints to the other end of that.
 */

#include <err.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int make_terminal(const char *link)
{
	struct termios raw = {};
	int ours, theirs;

	cfmakeraw(&raw);
	if (openpty(&ours, &theirs, NULL, &raw, NULL) || symlink(ttyname(theirs), link))
		err(1, "cannot make %s", link);
	return ours;
}

/* Cheaper than printf(), which would cost as much as what is measured. */
static void count_up(char *last_digit)
{
	for (; *last_digit == '9'; last_digit--)
		*last_digit = '0';
	++*last_digit;
}

static void print(int fd, char *order)
{
	static char line[65536];
	unsigned long count = strtoul(order, &order, 10), size = strtoul(order, &order, 10);
	unsigned long pause_us = strtoul(order, &order, 10);
	size_t word = strcspn(order, "\n"), at = sprintf(line, "00000000");
	char *last_digit = line + at - 1;

	if (!word || size <= at || size > sizeof(line))
		errx(2, "give a count, a size, a pause and a word");
	for (; at + word < size; at += word)
		memcpy(line + at, order, word);
	memset(line + at, '.', size - at);
	line[size - 1] = '\n';
	while (count--) {
		count_up(last_digit);
		if (write(fd, line, size) != (ssize_t)size)
			err(1, "cannot print");
		if (pause_us)
			usleep(pause_us);
	}
}

int main(int argc, char **argv)
{
	int fd = argc > 1 ? make_terminal(argv[1]) : STDOUT_FILENO;
	char order[256];

	while (fgets(order, sizeof(order), stdin))
		print(fd, order);
	return 0;
}
