/* SPDX-License-Identifier: MIT */
/* What became of each numbered line. Each of these ends the program at a line that is wrong. */
#ifndef VYOMA_CHAOS_BOOKS_H
#define VYOMA_CHAOS_BOOKS_H

#include "ledger.h"

#define WAVES 20 /* each begins with a line from the referee to each talker */
#define REFEREE TALKERS /* as a sender */

/* The copy of a line must be entered before any journal that has the line. */
void books_enter_copy(const char *line);
void books_enter_journals(const struct ledger *ledger);

/*
 * How many of a sender's lines were not read, once for each app that was to. The kernel must have
 * counted each of those as dropped or as unheard.
 */
unsigned int books_unread(unsigned int sender);

/* How many lines, other than calls and answers, a talker has not read of those meant for it. */
unsigned int books_owed(unsigned int talker);

/* How many calls of a talker's latest instance have no outcome. */
unsigned int books_open_calls(unsigned int talker);

/* Checks each call's outcome against what its callee has read, and prints the sums. */
void books_close(const struct ledger *ledger);

#endif
