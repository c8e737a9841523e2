// SPDX-License-Identifier: MIT
/*
 * More runnable tasks than CPUs. All of them run through one window of time, and count their
 * progress in shared memory, so that none has the box to itself while others start or end.
 */

#include <stdatomic.h>
#include <sys/mman.h>

#include "bench.h"

#define PAIRS_MAX 64
#define SETTLE_US 100000
#define WINDOW_US 500000
#define STEP_LOOPS 10000 /* in one step of the neighbour */

/* Each has a cache line to itself. */
struct progress {
	_Alignas(64) atomic_uint steps;
};

struct board {
	struct progress tasks[PAIRS_MAX + 1];
	atomic_bool over;
};

static struct board *board;

static void step(unsigned int task, unsigned int n)
{
	atomic_store_explicit(&board->tasks[task].steps, n + 1, memory_order_relaxed);
}

/* The client's last line, which has no number, tells the server to end. */
static void serve(struct lines *lines)
{
	for (unsigned int n = 0;; n++) {
		const char *line = line_take(lines, lines->size);

		if (board->over && *line == '!')
			return;
		line_check(line, lines->size, n);
		line_send(lines, n);
	}
}

static void ask(struct lines *lines, unsigned int pair)
{
	for (unsigned int n = 0; !board->over; n++) {
		line_send(lines, n);
		line_receive(lines, n);
		step(pair, n);
	}
	*lines->text = '!';
	must(vyoma_write_all(lines->out, lines->sent, lines->sent_len));
}

static void start_pair(const struct contender *who, unsigned int pair)
{
	__cleanup(freep) char *head = vyoma_format("@" NUMBERED_NAME ": ", 2 * pair + 1);
	int pipes[2][2];

	for (int side = 0; side < 2; side++)
		make_pipe(pipes[side], VYOMA_INBOX_DEFAULT);
	tally_reset(1);
	for (int side = 1; side >= 0; side--) {
		struct lines lines;

		if (child()) {
			tally_wait();
			continue;
		}
		if (who->carrier == VYOMA) {
			int fd = join_as(2 * pair + side, NULL);

			lines = lines_new(fd, fd, side ? "@reply: " : head, SHORT_LINE);
		} else {
			lines = lines_new(pipes[side][0], pipes[!side][1], "", SHORT_LINE);
		}
		tally_check_in();
		if (side)
			serve(&lines);
		else
			ask(&lines, pair);
		_exit(0);
	}
	for (int i = 0; i < 4; i++)
		close(pipes[i / 2][i % 2]);
}

static void start_neighbour(unsigned int task)
{
	if (child())
		return;
	for (unsigned int n = 0; !board->over; n++) {
		for (int i = 0; i < STEP_LOOPS; i++)
			__asm__ volatile("");
		step(task, n);
	}
	_exit(0);
}

/* Gives the steps in a nanosecond of each pair, and after them of the neighbour if there is one. */
static void contend(const struct contender *who, unsigned int pairs, bool neighbour, double *rates)
{
	long long start, window;

	board = share(sizeof(*board));
	for (unsigned int i = 0; i < pairs; i++)
		start_pair(who, i);
	if (neighbour)
		start_neighbour(pairs);
	usleep(SETTLE_US);
	start = now();
	for (unsigned int i = 0; i < pairs + neighbour; i++)
		rates[i] = board->tasks[i].steps;
	usleep(WINDOW_US);
	window = now() - start;
	for (unsigned int i = 0; i < pairs + neighbour; i++) {
		rates[i] = (board->tasks[i].steps - rates[i]) / (double)window;
		if (rates[i] <= 0)
			errx(1, "a task made no progress beside %s", who->name);
	}
	board->over = true;
	reap(2 * pairs + neighbour);
	munmap(board, sizeof(*board));
}

/* Two pairs for each CPU. The costs are the time for a trip of any pair, and of the slowest. */
struct cost busy_pairs(const struct work *work, const struct contender *who)
{
	unsigned int pairs = 2 * cpu_count();
	double rates[PAIRS_MAX], all = 0;

	if (pairs > PAIRS_MAX)
		errx(1, "too many CPUs: choose at most %d with taskset", PAIRS_MAX / 2);
	contend(who, pairs, false, rates);
	for (unsigned int i = 0; i < pairs; i++)
		all += rates[i];
	return (struct cost){ 1 / all, 1 / percentile(rates, pairs, 0) };
}

/* One pair beside a task that only computes. The costs are those of a trip, and of its step. */
struct cost busy_neighbour(const struct work *work, const struct contender *who)
{
	double rates[2];

	contend(who, 1, true, rates);
	return (struct cost){ 1 / rates[0], 1 / rates[1] };
}
