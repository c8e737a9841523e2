/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_TOP_PANES_H
#define VYOMACTL_TOP_PANES_H

#include "ctl/top/model.h"

enum tone {
	TONE_PLAIN,
	TONE_IDLE,
	TONE_WARN,
	TONE_BAD,
};

enum fit {
	FIT_LEFT,
	FIT_RIGHT,
	FIT_CUT, /* on the left, and cut short if room is scarce */
};

struct column {
	const char *title;
	enum fit fit;
	int width; /* the least that it asks for, so that the table stays still */
};

#define PANES 4
#define PANE_COLUMNS 13

struct pane {
	struct column columns[PANE_COLUMNS + 1];
	int weight; /* its share of the screen's height */
	const char *if_empty;
	size_t (*count)(const struct top *top);
	/* Adds a cell for each column. They are safe to show, and have no tabs. */
	enum tone (*row)(struct top *top, size_t index, struct vyoma_strings *cells);
	const char *(*note)(const struct top *top); /* optional, and may give NULL */
};

/* The first is that of the apps. */
extern const struct pane panes[PANES];

/* How many of its columns the pane shows now. */
size_t pane_columns(const struct pane *pane, const struct top *top);

void panes_update(struct top *top);
void panes_sort(struct top *top);
char *panes_summary(const struct top *top);

#endif
