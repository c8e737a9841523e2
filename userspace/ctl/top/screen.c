// SPDX-License-Identifier: MIT
/* top on a terminal: its panes one above the other, and the keys. */

#define NCURSES_WIDECHAR 1

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <wchar.h>

#include "ctl/top/model.h"
#include "ctl/top/panes.h"
#include "ctl/top/screen.h"
#include "ctl/view/link.h"
#include "ctl/view/print.h"
#include "ctl/view/traffic.h"

#define CONTROL(letter) ((letter)&0x1f)

/* On fewer lines, there is one pane at a time. */
#define LINES_FOR_ALL (3 * PANES)

/* Columns on the right are left out before a name is cut to less. */
#define CUT_MIN 14

struct screen {
	struct top *top;
	int focus;
	bool zoomed;
	long first[PANES]; /* the row at the top of each */
	int page; /* how many rows the focused one shows */
};

/* Something that wants some of the screen's height or width. */
struct claim {
	int wants, gets, weight;
};

static int least(long a, long b)
{
	return (int)(a < b ? a : b);
}

static int most(int a, int b)
{
	return a > b ? a : b;
}

/* Deals out what is left of @room, in turns. */
static void share(struct claim *claims, int count, int room)
{
	for (int i = 0; i < count; i++)
		room -= claims[i].gets;
	for (int before = 0; room > 0 && room != before;) {
		before = room;
		for (struct claim *claim = claims; claim < claims + count; claim++) {
			int more = least(least(claim->weight, claim->wants - claim->gets), room);

			claim->gets += more;
			room -= more;
		}
	}
}

/* Takes a character off *@text, and returns its width. One that the locale lacks is a '?'. */
static int take(const char **text, wchar_t *c)
{
	size_t left = strlen(*text), size = mbrtowc(c, *text, left, &(mbstate_t){});

	if (size > left || wcwidth(*c) < 0) {
		*c = L'?';
		size = 1;
	}
	*text += size;
	return wcwidth(*c);
}

static int width_of(const char *text)
{
	int width = 0;
	wchar_t c;

	while (*text)
		width += take(&text, &c);
	return width;
}

/* Text that is too wide ends in '>', and never runs on into the next line. */
static void put(int y, int x, int room, const char *text)
{
	bool cut;

	room = least(room, COLS - x);
	if (room <= 0 || move(y, x) == ERR)
		return;
	cut = width_of(text) > room;
	for (room -= cut; *text;) {
		wchar_t c;

		room -= take(&text, &c);
		if (room < 0)
			break;
		addnwstr(&c, 1);
	}
	if (cut)
		addch('>');
}

static void set_tone(enum tone tone)
{
	attrset(tone == TONE_IDLE ? A_DIM : COLOR_PAIR(tone));
}

static void put_line(int y, enum tone tone, const char *text)
{
	set_tone(tone);
	put(y, 0, COLS, text);
}

static void put_cells(int y, const struct pane *pane, const struct claim *widths,
		      const struct vyoma_strings *cells)
{
	int x = 0;

	for (size_t i = 0; i < cells->count; x += widths[i++].gets + 1) {
		enum fit fit = pane->columns[i].fit;
		int room = widths[i].gets;

		/* A part of a number would read as another number. */
		if (fit != FIT_CUT && i && x + room > COLS)
			return;
		put(y, x + (fit == FIT_RIGHT ? room - width_of(cells->items[i]) : 0), room,
		    cells->items[i]);
	}
}

static void fit_columns(struct claim *widths, const struct pane *pane,
			const struct vyoma_strings *rows, int row_count)
{
	int count = (int)rows[0].count;

	for (int i = 0; i < count; i++) {
		const struct column *column = &pane->columns[i];
		int wants = column->width;

		for (int row = 0; row < row_count; row++)
			wants = most(wants, width_of(rows[row].items[i]));
		widths[i] = (struct claim){
			.wants = wants,
			.gets = column->fit == FIT_CUT ? least(wants, CUT_MIN) : wants,
			.weight = 1,
		};
	}
	share(widths, count, COLS - (count - 1));
}

static void add_titles(struct vyoma_strings *cells, const struct pane *pane, size_t columns,
		       long first, int shown, long count)
{
	const char *title = pane->columns[0].title;
	__cleanup(freep) char *with_range =
		vyoma_format("%s %ld-%ld/%ld", title, first + 1, first + shown, count);

	vyoma_strings_add(cells, shown && shown < count ? with_range : title);
	for (size_t i = 1; i < columns; i++)
		vyoma_strings_add(cells, pane->columns[i].title);
}

static const char *note_of(const struct screen *screen, int index)
{
	return panes[index].note ? panes[index].note(screen->top) : NULL;
}

static void draw_pane(struct screen *screen, int index, int y, int height)
{
	const struct pane *pane = &panes[index];
	const char *note = height > 1 ? note_of(screen, index) : NULL;
	long count = (long)pane->count(screen->top), *first = &screen->first[index];
	int room = height - 1 - !!note, shown = least(room, count);
	__cleanup(freep) struct vyoma_strings *rows = vyoma_need(calloc(1 + shown, sizeof(*rows)));
	__cleanup(freep) enum tone *tones = vyoma_need(calloc(1 + shown, sizeof(*tones)));
	struct claim widths[PANE_COLUMNS] = {};

	*first = most(0, least(*first, count - shown));
	if (index == screen->focus)
		screen->page = most(1, shown);
	add_titles(&rows[0], pane, pane_columns(pane, screen->top), *first, shown, count);
	for (int i = 1; i <= shown; i++)
		tones[i] = pane->row(screen->top, *first + i - 1, &rows[i]);
	fit_columns(widths, pane, rows, 1 + shown);

	for (int i = 0; i <= shown; i++) {
		set_tone(tones[i]);
		put_cells(y + i, pane, widths, &rows[i]);
		vyoma_strings_clear(&rows[i]);
	}
	mvchgat(y, 0, -1, index == screen->focus ? A_REVERSE : A_BOLD | A_UNDERLINE, 0, NULL);
	if (note)
		put_line(y + 1 + shown, TONE_WARN, note);
	if (!count && room > 0)
		put_line(y + 1 + !!note, TONE_IDLE, pane->if_empty);
}

static void draw_panes(struct screen *screen, int y, int room)
{
	struct claim heights[PANES];
	int spare = room;

	if (screen->zoomed || room < LINES_FOR_ALL) {
		draw_pane(screen, screen->focus, y, room);
		return;
	}
	for (int i = 0; i < PANES; i++) {
		int fixed = 1 + !!note_of(screen, i);

		heights[i] = (struct claim){
			.wants = fixed + most(1, (int)panes[i].count(screen->top)),
			.gets = fixed + 1,
			.weight = panes[i].weight,
		};
		spare -= heights[i].wants;
	}
	share(heights, PANES, room);
	for (int i = 0; i < PANES; i++) {
		draw_pane(screen, i, y, heights[i].gets);
		y += heights[i].gets + (spare >= PANES - 1);
	}
}

static void draw(struct screen *screen)
{
	const struct top *top = screen->top;
	__cleanup(freep) char *summary = panes_summary(top);
	__cleanup(freep) char *keys =
		vyoma_format("q quit  tab pane  z zoom  up/down scroll  r reverse  s sort: %s%s",
			     panes[0].columns[top->sort].title, top->reversed ? ", reversed" : "");
	__cleanup(freep) char *link = top->link && LINES > 3 ? link_summary(top->link) : NULL;
	int head = link ? 2 : 1;

	erase();
	attrset(A_BOLD);
	put(0, 0, COLS, summary);
	if (link)
		put_line(1, link_is_well(top->link) ? TONE_PLAIN : TONE_BAD, link);
	if (LINES > 2)
		draw_panes(screen, head, LINES - 1 - head);
	if (LINES > 1)
		put_line(LINES - 1, TONE_PLAIN, keys);
	refresh();
}

/* By the column that is @step to the right of the present one. */
static void sort_by(struct screen *screen, int step, bool reversed)
{
	size_t columns = pane_columns(&panes[0], screen->top);

	screen->top->sort = (screen->top->sort + columns + step) % columns;
	screen->top->reversed = reversed;
	screen->first[0] = 0;
	panes_sort(screen->top);
}

/* Returns whether to go on. Drawing brings a pane that was scrolled too far back. */
static bool press(struct screen *screen, int key)
{
	long *first = &screen->first[screen->focus];
	struct top *top = screen->top;

	switch (key) {
	case 'q':
	case CONTROL('c'):
		return false;
	case '\t':
	case KEY_BTAB:
		screen->focus = (screen->focus + (key == '\t' ? 1 : PANES - 1)) % PANES;
		break;
	case 'z':
		screen->zoomed = !screen->zoomed;
		break;
	case KEY_UP:
	case 'k':
		--*first;
		break;
	case KEY_DOWN:
	case 'j':
		++*first;
		break;
	case KEY_PPAGE:
		*first -= screen->page;
		break;
	case KEY_NPAGE:
	case ' ':
		*first += screen->page;
		break;
	case KEY_HOME:
	case 'g':
		*first = 0;
		break;
	case KEY_END:
	case 'G':
		*first = (long)panes[screen->focus].count(top);
		break;
	case KEY_RIGHT:
	case 's':
		sort_by(screen, 1, false);
		break;
	case KEY_LEFT:
		sort_by(screen, -1, false);
		break;
	case 'r':
		sort_by(screen, 0, !top->reversed);
		break;
	case CONTROL('l'):
		clearok(curscr, true);
		break;
	case CONTROL('z'):
		/* Stop listening, or every sender would pay for copies while we are suspended. */
		traffic_hush(&top->traffic);
		kill(0, SIGTSTP);
		break;
	}
	return true;
}

static void leave(void)
{
	if (!isendwin())
		endwin();
}

static bool enter(void)
{
	setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin))
		return false;
	if (!tigetstr("cup")) {
		endwin();
		return false;
	}
	atexit(leave);
	raw();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	if (wants_colour() && start_color() == OK && use_default_colors() == OK) {
		init_pair(TONE_WARN, COLOR_YELLOW, -1);
		init_pair(TONE_BAD, COLOR_RED, -1);
	}
	return true;
}

bool screen_run(struct top *top, int64_t deadline)
{
	struct screen screen = { .top = top };
	int64_t due = vyoma_deadline(ROUND_MS);
	bool stay = true;

	if (!enter())
		return false;
	while (stay && vyoma_ms_until(deadline)) {
		int key;

		if (!vyoma_ms_until(due)) {
			panes_update(top);
			due = vyoma_deadline(ROUND_MS);
		}
		draw(&screen);
		/* A signal ends this too, and getch() then takes up a new size. */
		stay = !(traffic_listen(&top->traffic, STDIN_FILENO,
					due < deadline ? due : deadline) &
			 (POLLHUP | POLLERR));
		while (stay && (key = getch()) != ERR)
			stay = press(&screen, key);
	}
	leave();
	return true;
}
