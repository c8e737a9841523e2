// SPDX-License-Identifier: MIT
/* Where a line goes when it is sent, and when its reader gives up its inbox. */

#include "model.h"

static void reply(struct line line)
{
	struct instance *from = line.from;

	line.call = from->answering;
	line.to = NULL;
	if (line.call)
		call_answer(line);
	else if (!from->asker)
		drop(&line, VYOMA_DROP_NO_SENDER);
	else if (!addressee(from->asker))
		drop(&line, VYOMA_DROP_NOT_RUNNING);
	else
		push(&addressee(from->asker)->inbox, line);
}

void route(struct line line)
{
	if (line.kind == REPLY) {
		reply(line);
	} else if (line.kind == ANSWER) {
		call_answer(line);
	} else if (line.from->waiting) {
		push(&line.from->unsent, line);
	} else if (line.kind == TOPIC) {
		publish(line);
	} else if (line.kind == CALL) {
		call_send(line);
	} else if (line.kind == BROADCAST) {
		for (int i = 0; i < NAMES; i++)
			if (runs(names[i].holder))
				push(&names[i].holder->inbox, line);
	} else if (keeps_lines(line.to->holder)) {
		push(&line.to->holder->inbox, line);
	} else {
		drop(&line, VYOMA_DROP_NOT_RUNNING);
	}
}

static void bequeath_line(struct line *line, struct instance *successor, bool is_heir)
{
	if (!successor || (!is_heir && (line->kind == REPLY || line->kind == ANSWER))) {
		drop(line, VYOMA_DROP_UNREAD);
		if (line->call)
			call_drop_unread(line);
	} else if (line->kind == TOPIC && !may_hear(successor, line->topic)) {
		drop(line, VYOMA_DROP_DENIED);
		successor->barred[line->from->name - names]++;
		tally.barred++;
	} else {
		push(&successor->inbox, *line);
		tally.inherited++;
	}
}

void bequeath(struct instance *app, struct instance *successor, bool is_heir)
{
	struct line *torn = app->begun ? TAILQ_FIRST(&app->inbox) : NULL, *line, *next;

	for (line = TAILQ_FIRST(&app->inbox); line; line = next) {
		next = TAILQ_NEXT(line, node);
		/* The heir is to answer it, and the rest of its text goes only with the old version. */
		if (line == torn && line->kind == CALL && is_heir)
			continue;
		TAILQ_REMOVE(&app->inbox, line, node);
		if (line->from && line == torn)
			drop(line, VYOMA_DROP_UNREAD);
		else if (line->from)
			bequeath_line(line, successor, is_heir);
		free(line);
	}
	if (TAILQ_EMPTY(&app->inbox))
		app->begun = 0;
	if (is_heir)
		TAILQ_CONCAT(&successor->failures, &app->failures, node);
	for (int i = 0; i < NAMES; i++) {
		if (successor)
			successor->barred[i] += app->barred[i];
		app->barred[i] = 0;
	}
}
