/* SPDX-License-Identifier: MIT */
/*
 * The file that the talkers and the referee all map. A talker can be killed between
 * any two instructions, so what counts is written down by the kernel, not by it:
 *
 * - It reads straight into its journal here.
 * - Each line that it sends follows a copy for the referee, in one write. That copy never
 *   has to wait, so the kernel takes both or neither.
 */
#ifndef VYOMA_CHAOS_LEDGER_H
#define VYOMA_CHAOS_LEDGER_H

#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

#define TALKERS 200
#define LINES 1000000
#define LINE_SIZE 16 /* divides a page, so that no fault in a read cuts a line */
#define LINE_FORMAT "%03x %03x %07x\n" /* sender, target, number */
#define JOURNAL_LINES (2 * LINES / TALKERS)

struct ledger {
	char journals[TALKERS][JOURNAL_LINES][LINE_SIZE];
	atomic_uint next; /* the number for the next line */
	atomic_uint limit; /* where the present wave ends */
	atomic_bool busy[TALKERS]; /* it may hold a number that it has yet to send */
};

static inline struct ledger *ledger_map(const char *path)
{
	struct ledger *ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED,
				     open(path, O_RDWR | O_CLOEXEC), 0);

	if (ledger == MAP_FAILED)
		err(1, "cannot map %s", path);
	return ledger;
}

/* Returns the length of a line to talker @to, with the referee's copy before it. */
static inline int ledger_message(char *out, unsigned int from, unsigned int to, unsigned int number)
{
	char line[2 * LINE_SIZE];

	sprintf(line, LINE_FORMAT, from, to, number);
	return sprintf(out, "@referee: %s@t%u: %s", line, to, line);
}

#endif
