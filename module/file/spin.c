// SPDX-License-Identifier: GPL-2.0
/*
 * Busy-waiting for a line, for as long as that is cheaper than sleeping.
 *
 * Between two CPUs, most of a round trip is going to sleep and being woken. A reader that spins
 * for a moment spares both sides that. It does so only:
 *
 * - once after each message that it has sent, so an idle app and the end of a stream never spin;
 * - while no other task wants its CPU;
 * - after it has timed a sleep of its own, and found that the line came in less time than two
 *   wake-ups take on this machine. The second is the peer's, which is asleep at first too.
 *
 * Spins that take longer than one wake-up soon end that, and each next trial is put off for longer.
 * Threads that read one endpoint share these figures unlocked: a wrong one only costs a spin.
 */

#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "file/spin.h"

/* However slow a wake-up is, no spin is longer than twice this. */
#define WAKE_MAX_NS (100 * NSEC_PER_USEC)

/* A quick spin earns one credit, a slow one costs one, and a vain one costs more. */
#define CREDIT_AT_FIRST 4
#define CREDIT_MAX 16
#define COST_OF_MISS 4

#define BACKOFF_MAX 63

static u32 now_ns(void)
{
	return ktime_get_ns();
}

static bool cpu_is_free(void)
{
	return !need_resched() && single_task_running();
}

static void back_off(struct vyoma_spin *spin)
{
	u8 waits = READ_ONCE(spin->backoff);

	WRITE_ONCE(spin->skip, waits);
	WRITE_ONCE(spin->backoff, min(2 * waits + 1, BACKOFF_MAX));
}

static void add_credit(struct vyoma_spin *spin, int more)
{
	int credit = clamp(READ_ONCE(spin->credit) + more, 0, CREDIT_MAX);

	WRITE_ONCE(spin->credit, credit);
	if (!credit)
		back_off(spin);
	else if (credit == CREDIT_MAX)
		WRITE_ONCE(spin->backoff, 0);
}

static bool spin_on(struct vyoma_spin *spin, const struct vyoma_inbox *inbox)
{
	u32 wake_ns = READ_ONCE(spin->wake_ns), began = now_ns(), spent = 0;

	while (vyoma_inbox_quiet(inbox)) {
		spent = now_ns() - began;
		if (spent > 2 * wake_ns || !cpu_is_free() || signal_pending(current)) {
			add_credit(spin, -COST_OF_MISS);
			return false;
		}
		cpu_relax();
	}
	add_credit(spin, spent <= wake_ns ? 1 : -1);
	/* The time of a wake-up may have been misjudged, so every 256th spin is followed by a sleep. */
	WRITE_ONCE(spin->spins, READ_ONCE(spin->spins) + 1);
	if (!READ_ONCE(spin->spins))
		WRITE_ONCE(spin->credit, 0);
	/* A task that has been killed must leave the line to its successor. */
	return !fatal_signal_pending(current);
}

bool vyoma_spin_slow(struct vyoma_endpoint *ep)
{
	struct vyoma_inbox *inbox = &ep->app->inbox;
	u32 sent = READ_ONCE(ep->app->lines_out);
	struct vyoma_spin *spin = &ep->spin;
	u8 skip = READ_ONCE(spin->skip);

	if (sent == READ_ONCE(spin->sent))
		return false;
	WRITE_ONCE(spin->sent, sent);
	if (skip) {
		WRITE_ONCE(spin->skip, skip - 1);
		return false;
	}
	if (!cpu_is_free())
		return false;
	if (READ_ONCE(spin->credit))
		return spin_on(spin, inbox);
	WRITE_ONCE(spin->slept_at, now_ns());
	WRITE_ONCE(inbox->woken_at, 0);
	WRITE_ONCE(inbox->timed, true);
	return false;
}

/* Judges the sleep that was timed. */
void vyoma_spin_learn(struct vyoma_endpoint *ep)
{
	struct vyoma_inbox *inbox = &ep->app->inbox;
	struct vyoma_spin *spin = &ep->spin;
	u32 woken_at = READ_ONCE(inbox->woken_at), wake_ns = READ_ONCE(spin->wake_ns);
	u32 took = min_t(u32, now_ns() - woken_at, WAKE_MAX_NS);

	WRITE_ONCE(inbox->timed, false);
	if (!woken_at)
		return;
	/* Waiting for a CPU makes some wake-ups slow, so a quick one counts for more. */
	wake_ns = !wake_ns	 ? took :
		  took < wake_ns ? (wake_ns + took) / 2 :
				   (7 * wake_ns + took) / 8;
	WRITE_ONCE(spin->wake_ns, wake_ns);
	if (woken_at - READ_ONCE(spin->slept_at) <= 2 * wake_ns)
		WRITE_ONCE(spin->credit, CREDIT_AT_FIRST);
	else
		back_off(spin);
}
