// SPDX-License-Identifier: GPL-2.0
/* Live copies of events and messages. A slow listener loses copies, and slows nobody. */

#include <net/genetlink.h>

#include "record/netlink.h"

#define REGISTER_TRIES 8
#define SETTLE_TIME (HZ / 10)

enum {
	EVENTS,
	MESSAGES
};

bool vyoma_netlink_taps;
unsigned long vyoma_netlink_untapped_at;
static unsigned long bound_at;
static unsigned long lost; /* a bit for each group */
static atomic_t sequences[2]; /* by which a listener tells where its own losses were */

static const struct genl_multicast_group groups[] = {
	[EVENTS] = { .name = VYOMA_NL_EVENTS },
	[MESSAGES] = { .name = VYOMA_NL_MESSAGES, COMPAT_GENL_ADMIN_ONLY },
};

static int on_bind(int group)
{
	if (group == MESSAGES) {
		WRITE_ONCE(bound_at, jiffies);
		/* Pairs with the barrier in note_untapped(). */
		smp_mb();
		WRITE_ONCE(vyoma_netlink_untapped_at, jiffies - 1);
		WRITE_ONCE(vyoma_netlink_taps, true);
	}
	return 0;
}

static struct genl_family family = {
	.name = VYOMA_NL_FAMILY,
	.version = VYOMA_NL_VERSION,
	.module = THIS_MODULE,
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

static void multicast(int group, const struct vyoma_copy *copy, gfp_t gfp)
{
	const char *name = copy->from, *to = copy->to, *text = copy->text;
	size_t len = copy->len;
	size_t size = nla_total_size(strlen(name) + 1) + nla_total_size(to ? strlen(to) + 1 : 0) +
		      nla_total_size(copy->tag_len + 1) + len +
		      (len / VYOMA_NL_PIECE + 3) * nla_total_size(NLA_ALIGNTO);
	struct sk_buff *skb = genlmsg_new(size, gfp | __GFP_NOWARN);
	size_t at = 0, piece;
	void *header;
	char *tag;

	if (!skb) {
		set_bit(group, &lost);
		return;
	}
	/* None of these can fail, in a buffer of that size. */
	header = genlmsg_put(skb, 0, atomic_inc_return(&sequences[group]), &family, 0,
			     group == EVENTS ? VYOMA_NL_CMD_EVENT : VYOMA_NL_CMD_MESSAGE);
	nla_put_string(skb, VYOMA_NL_A_NAME, name);
	if (to)
		nla_put_string(skb, VYOMA_NL_A_TO, to);
	if (copy->step) {
		nla_put_u8(skb, VYOMA_NL_A_STEP, copy->step);
		tag = nla_data(nla_reserve(skb, VYOMA_NL_A_TAG, copy->tag_len + 1));
		memcpy(tag, copy->tag, copy->tag_len);
		tag[copy->tag_len] = '\0';
	}
	if (test_and_clear_bit(group, &lost))
		nla_put_flag(skb, VYOMA_NL_A_LOST);
	for (; at < len; at += piece) {
		piece = min_t(size_t, len - at, VYOMA_NL_PIECE);
		nla_put(skb, VYOMA_NL_A_TEXT, piece, text + at);
	}
	genlmsg_end(skb, header);
	/* Where it may sleep, netlink yields the CPU to a listener that has fallen behind. */
	genlmsg_multicast(&family, skb, 0, group, GFP_NOWAIT);
}

bool vyoma_netlink_wants_events(void)
{
	return genl_has_listeners(&family, &init_net, EVENTS);
}

/* Safe in atomic context. */
void vyoma_netlink_event(const char *name, const char *to, const char *line, size_t len)
{
	multicast(EVENTS, &(struct vyoma_copy){ name, to, line, len }, GFP_NOWAIT);
}

/* A listener joins the group a moment after on_bind(), and must miss nothing from then on. */
static void note_untapped(void)
{
	unsigned long bound = READ_ONCE(bound_at), now = jiffies;

	if (now - bound <= SETTLE_TIME)
		return;
	WRITE_ONCE(vyoma_netlink_untapped_at, now);
	/* Either we see a new listener here, or its on_bind() undoes our note. */
	smp_mb();
	if (READ_ONCE(bound_at) != bound)
		WRITE_ONCE(vyoma_netlink_untapped_at, now - 1);
}

void vyoma_netlink_message(const struct vyoma_copy *copy)
{
	/* Bounded by, and charged to, each listener's socket buffer. */
	if (genl_has_listeners(&family, &init_net, MESSAGES))
		multicast(MESSAGES, copy, GFP_KERNEL | __GFP_NORETRY);
	else if (COMPAT_GENL_HAS_BIND)
		note_untapped();
}

/*
 * Most kernels let anyone join a group's number while no family has it, and
 * check nothing later. Unregistering is the one way to turn such a listener out.
 */
int __init vyoma_netlink_init(void)
{
	int tries, err;

	COMPAT_GENL_SET_BIND(&family, on_bind);
	for (tries = 0; tries < REGISTER_TRIES; tries++) {
		err = genl_register_family(&family);
		if (err || !genl_has_listeners(&family, &init_net, MESSAGES))
			return err;
		genl_unregister_family(&family);
	}
	pr_err("a process keeps joining the netlink group of messages: find it in /proc/net/netlink, and end it\n");
	return -EBUSY;
}

void vyoma_netlink_exit(void)
{
	genl_unregister_family(&family);
}
