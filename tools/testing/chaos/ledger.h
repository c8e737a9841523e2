/* SPDX-License-Identifier: MIT */
/*
 * The file that the talkers and the referee all map. A talker can be killed between
 * any two instructions, so what counts is written down by the kernel, not by it:
 *
 * - It reads straight into its journal here.
 * - Each line that it sends follows a copy for the referee, in one write. That copy never
 *   has to wait, so the kernel takes both or neither. An answer has the text of its call.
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
#define LINE_SIZE 16
#define LINE_FORMAT "%03x %03x %07x\n" /* sender, target, number */
#define MESSAGE_SIZE (8 * LINE_SIZE) /* holds what ledger_message() makes */
#define JOURNAL_SIZE (3 * LINES / TALKERS * LINE_SIZE)
#define BIRTH "born " /* in a journal: a new instance, and the least number that it can send */

/* The script "run" gives the talkers their rows and topics to match. */
#define HOLDS(talker) ((talker) % 2)
#define GROUP 8 /* those that hold, among so many neighbours, hear the same topic */

struct ledger {
	char journals[TALKERS][JOURNAL_SIZE];
	atomic_uint next; /* the number for the next line */
	atomic_uint limit; /* where the present wave ends */
	atomic_bool busy[TALKERS]; /* it may hold a number that it has yet to send */
	atomic_uint failures; /* counts those that callers have read, and so serves as a clock */
	struct {
		atomic_uint started; /* the clock before the read that gave the call */
		atomic_uint failed; /* the clock after the read that gave its failure */
	} calls[LINES];
};

enum kind {
	NAMED,
	TOPIC,
	CALL
};

/* They come in fours, so that a talker often publishes several lines in a row. */
static inline enum kind kind_of(unsigned int number)
{
	unsigned int turn = number / 4 % 32;

	return number < LINES && turn <= CALL ? turn : NAMED;
}

static inline struct ledger *ledger_map(const char *path)
{
	struct ledger *ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED,
				     open(path, O_RDWR | O_CLOEXEC), 0);

	if (ledger == MAP_FAILED)
		err(1, "cannot map %s", path);
	return ledger;
}

/* Returns the length of a line for talker @to, with the referee's copy before it. */
static inline int ledger_message(char *out, unsigned int from, unsigned int to, unsigned int number)
{
	char line[2 * LINE_SIZE], head[2 * LINE_SIZE];

	if (kind_of(number) == NAMED)
		sprintf(head, "t%u", to);
	else if (kind_of(number) == CALL)
		sprintf(head, "t%u?%07x", to, number);
	else
		sprintf(head, HOLDS(to) ? "/group/%u" : "/one/%u", HOLDS(to) ? to / GROUP : to);
	sprintf(line, LINE_FORMAT, from, to, number);
	return sprintf(out, "@referee: %s@%s: %s", line, head, line);
}

#endif
