// SPDX-License-Identifier: MIT

#include <linux/vyoma_line.h>
#include <stdlib.h>

#include "books.h"

enum outcome {
	NONE,
	ANSWERED,
	DIED,
	TIMED_OUT,
	DROPPED,
	OUTCOMES
};

static struct entry {
	bool sent, read, answered;
	__u8 outcome; /* of a call: enum outcome */
	__u8 from;
} entries[LINES + WAVES * TALKERS];

static struct book {
	unsigned int sent, delivered; /* of its own lines, once for each reader */
	unsigned int owed, open_calls;
	unsigned int after[TALKERS + 1]; /* the least number that each sender can have next */
	unsigned int born; /* the least number that its latest instance can have sent */
	size_t entered; /* bytes of its journal */
} books[TALKERS + 1];

static unsigned int parse_line(const char *line, unsigned int *from, unsigned int *to)
{
	char *end;
	unsigned int number;

	*from = strtoul(line, &end, 16);
	*to = strtoul(end, &end, 16);
	number = strtoul(end, &end, 16);
	if (end != line + LINE_SIZE - 1 || *end != '\n' || *from > REFEREE || *to >= TALKERS ||
	    number >= LINES + WAVES * TALKERS)
		errx(1, "a line is damaged: '%.*s'", LINE_SIZE, line);
	return number;
}

static bool is_for(unsigned int talker, unsigned int to, unsigned int number)
{
	return talker == to || (kind_of(number) == TOPIC && HOLDS(to) && HOLDS(talker) &&
				talker / GROUP == to / GROUP);
}

void books_enter_copy(const char *line)
{
	unsigned int from, to, number = parse_line(line, &from, &to), first = to - to % GROUP;
	struct entry *entry = &entries[number];

	if (entry->sent && (kind_of(number) != CALL || entry->answered))
		errx(1, "the copy of line %u came twice", number);
	if (entry->sent) {
		entry->answered = true;
		books[to].sent++;
		return;
	}
	*entry = (struct entry){ .sent = true, .from = from };
	books[from].open_calls += kind_of(number) == CALL;
	for (unsigned int talker = first; talker < first + GROUP; talker++) {
		if (!is_for(talker, to, number))
			continue;
		books[from].sent++;
		books[talker].owed += kind_of(number) != CALL;
	}
}

/* The calls of earlier instances get no outcome. */
static void enter_birth(unsigned int talker, unsigned int born)
{
	struct book *book = &books[talker];

	for (; book->born < born; book->born++)
		book->open_calls -= kind_of(book->born) == CALL && entries[book->born].sent &&
				    entries[book->born].from == talker &&
				    !entries[book->born].outcome;
}

/* @text begins with the call's tag. */
static void enter_outcome(unsigned int talker, const char *text, bool answered)
{
	char *rest;
	unsigned int from, to = 0, number = strtoul(text, &rest, 16);
	struct entry *call = &entries[number];

	if (kind_of(number) != CALL || !call->sent || call->from != talker || call->outcome ||
	    number < books[talker].born || (answered && parse_line(rest + 1, &from, &to) != number))
		errx(1, "t%u read the outcome '%.24s' twice, or of another call", talker, text);
	books[talker].open_calls--;
	books[to].delivered += answered;
	call->outcome = answered			? ANSWERED :
			!strncmp(rest, ":died\n", 6)	? DIED :
			!strncmp(rest, ":timeout\n", 9) ? TIMED_OUT :
							  DROPPED;
}

/* The numbered text is at the @end of @line, behind a sender or a topic. */
static void enter_message(unsigned int talker, const char *line, const char *end)
{
	struct book *book = &books[talker];
	unsigned int from, to, number = parse_line(end - LINE_SIZE, &from, &to);

	if (!is_for(talker, to, number) || !entries[number].sent || number < book->after[from] ||
	    VYOMA_STARTS(line, (size_t)(end - line), VYOMA_LINE_TOPIC) !=
		    (kind_of(number) == TOPIC))
		errx(1, "t%u read '%.*s' twice, out of order or in another's place", talker,
		     (int)(end - line - 1), line);
	entries[number].read = true;
	book->after[from] = number + 1;
	book->owed -= kind_of(number) != CALL;
	books[from].delivered++;
}

static void enter_journal(const struct ledger *ledger, unsigned int talker)
{
	struct book *book = &books[talker];
	const char *line = ledger->journals[talker] + book->entered, *end;

	for (; (end = strchr(line, '\n')); line = end + 1) {
		size_t len = end - line;

		if (VYOMA_STARTS(line, len, BIRTH))
			enter_birth(talker, strtoul(line + strlen(BIRTH), NULL, 16));
		else if (VYOMA_STARTS(line, len, VYOMA_LINE_ANSWER))
			enter_outcome(talker, line + strlen(VYOMA_LINE_ANSWER), true);
		else if (VYOMA_STARTS(line, len, VYOMA_LINE_FAILED))
			enter_outcome(talker, line + strlen(VYOMA_LINE_FAILED), false);
		else
			enter_message(talker, line, end + 1);
	}
	book->entered = line - ledger->journals[talker];
}

void books_enter_journals(const struct ledger *ledger)
{
	for (unsigned int i = 0; i < TALKERS; i++)
		enter_journal(ledger, i);
}

unsigned int books_unread(unsigned int sender)
{
	return books[sender].sent - books[sender].delivered;
}

unsigned int books_owed(unsigned int talker)
{
	return books[talker].owed;
}

unsigned int books_open_calls(unsigned int talker)
{
	return books[talker].open_calls;
}

void books_close(const struct ledger *ledger)
{
	unsigned int sent = 0, published = 0, delivered = 0, withdrawn = 0, calls[OUTCOMES] = {};

	for (unsigned int number = 0; number < LINES; number++) {
		const struct entry *call = &entries[number];
		unsigned int failed = ledger->calls[number].failed;

		published += kind_of(number) == TOPIC && call->sent;
		if (kind_of(number) != CALL || !call->sent)
			continue;
		if (failed && ledger->calls[number].started >= failed)
			errx(1, "call %x started after its caller had read that it failed", number);
		if (call->read ? call->outcome == DROPPED :
				 call->outcome == ANSWERED || call->outcome == DIED)
			errx(1, "call %x was %sread, and its outcome says otherwise", number,
			     call->read ? "" : "not ");
		calls[call->outcome]++;
		withdrawn += call->outcome == TIMED_OUT && !call->read;
	}
	for (unsigned int i = 0; i <= REFEREE; i++) {
		sent += books[i].sent;
		delivered += books[i].delivered;
	}
	printf("lines: %u to deliver, %u delivered once and in order; %u were published\n", sent,
	       delivered, published);
	printf("calls: %u answered, %u withdrawn, %u read and timed out, %u died, %u dropped",
	       calls[ANSWERED], withdrawn, calls[TIMED_OUT] - withdrawn, calls[DIED],
	       calls[DROPPED]);
	printf(", %u outlived their callers\n", calls[NONE]);
}
