// SPDX-License-Identifier: MIT
/* Events and copies of messages, from the generic netlink family. */

#include <linux/vyoma.h>
#include <linux/vyoma_netlink.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <poll.h>

#include "lib/base/features.h"
#include "lib/base/util.h"
#include "lib/client/monitor.h"

/* A step is passed on as the kernel gives it. */
#define SAME_STEP(step) ((int)VYOMA_STEP_##step == (int)VYOMA_NL_STEP_##step)
_Static_assert(SAME_STEP(CALL) && SAME_STEP(ANSWER) && SAME_STEP(FAILURE), "the steps differ");

/* Used only while we are behind; about ten thousand short lines. */
#define BACKLOG (8 << 20)

/* The kernel reports an overrun at once, though the hole lies behind all that is queued. */
struct overrun {
	bool pending; /* a hole may still come */
	bool marked; /* one has been told */
	bool drained; /* the queue has been empty since */
	uint32_t last[2]; /* the highest number seen, of events and of messages */
};

struct vyoma_watch {
	struct nl_sock *socket;
	unsigned char *packet;
	bool kept; /* it followed a gap, and is still to be given */
	struct overrun overrun;
	char text[VYOMA_TEXT_MAX + 1];
};

/* All are looked up before any is joined, or an event could be taken for an answer. */
static int join(struct nl_sock *socket, unsigned int what)
{
	int events = genl_ctrl_resolve_grp(socket, VYOMA_NL_FAMILY, VYOMA_NL_EVENTS);
	int messages = genl_ctrl_resolve_grp(socket, VYOMA_NL_FAMILY, VYOMA_NL_MESSAGES);
	int families = genl_ctrl_resolve_grp(socket, "nlctrl", "notify");

	if (events < 0 && !access("/sys/kernel/vyoma", F_OK))
		return vyoma_fail(
			ENOENT,
			"Vyoma can be watched only from the host's network namespace: run this there");
	if (events < 0 || messages < 0)
		return vyoma_fail(ENOENT, "Vyoma is missing: " VYOMA_LOAD_HINT);
	/* Only root may pass the system's limit. Others get that, and not libnl's 32 KiB. */
	if (setsockopt(nl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUFFORCE, &(int){ BACKLOG },
		       sizeof(int)))
		nl_socket_set_buffer_size(socket, BACKLOG, 0);
	nl_socket_set_nonblocking(socket);
	nl_socket_add_membership(socket, families);
	if ((what & VYOMA_WATCH_EVENTS && nl_socket_add_membership(socket, events)) ||
	    (what & VYOMA_WATCH_MESSAGES && nl_socket_add_membership(socket, messages)))
		return vyoma_fail(EPERM, "no permission to see messages: run as root");
	return 0;
}

int vyoma_watch_new(struct vyoma_watch **result, unsigned int what)
{
	struct vyoma_watch *watch = calloc(1, sizeof(*watch));
	int err;

	if (watch)
		watch->socket = nl_socket_alloc();
	err = watch && watch->socket ? genl_connect(watch->socket) : -NLE_NOMEM;
	if (err)
		err = vyoma_fail(err == -NLE_NOMEM ? ENOMEM : EIO,
				 "cannot open a netlink socket: %s", nl_geterror(err));
	else
		err = join(watch->socket, what);
	if (err) {
		vyoma_watch_free(watch);
		return err;
	}
	*result = watch;
	return 0;
}

void vyoma_watch_free(struct vyoma_watch *watch)
{
	if (!watch)
		return;
	nl_socket_free(watch->socket);
	free(watch->packet);
	free(watch);
}

int vyoma_watch_fd(const struct vyoma_watch *watch)
{
	return nl_socket_get_fd(watch->socket);
}

/* Each of these three returns whether a gap is to be told now. */
static bool overrun_begins(struct overrun *overrun)
{
	bool owed = overrun->pending && !overrun->marked;

	*overrun = (struct overrun){ .pending = true };
	return owed;
}

/* Two CPUs can swap numbers, so a jump counts only while a hole is known to come. */
static bool overrun_sees(struct overrun *overrun, struct nlmsghdr *packet)
{
	uint32_t *last = &overrun->last[genlmsg_hdr(packet)->cmd == VYOMA_NL_CMD_EVENT];
	int32_t step = *last ? (int32_t)(packet->nlmsg_seq - *last) : 1;
	bool hole = overrun->pending && step > 1;

	if (step > 0)
		*last = packet->nlmsg_seq;
	overrun->marked |= hole;
	overrun->pending &= !overrun->drained;
	return hole;
}

static bool overrun_drains(struct overrun *overrun)
{
	bool owed = overrun->pending && !overrun->marked;

	overrun->drained = true;
	overrun->pending &= !owed;
	return owed;
}

/* Returns whether a packet of the controller says that our family has gone. */
static bool is_farewell(struct nlmsghdr *packet)
{
	struct nlattr *name = nlmsg_find_attr(packet, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME);

	return genlmsg_hdr(packet)->cmd == CTRL_CMD_DELFAMILY && name &&
	       !nla_strcmp(name, VYOMA_NL_FAMILY);
}

/* Returns whether the packet says that others before it were lost. */
static bool unpack(struct vyoma_watch *watch, struct vyoma_seen *seen)
{
	struct genlmsghdr *header = nlmsg_data((struct nlmsghdr *)watch->packet);
	struct nlattr *attr;
	bool lost = false;
	int left;

	seen->type = header->cmd == VYOMA_NL_CMD_EVENT ? VYOMA_SEEN_EVENT : VYOMA_SEEN_MESSAGE;
	seen->text = watch->text;
	nla_for_each_attr(attr, genlmsg_attrdata(header, 0), genlmsg_attrlen(header, 0), left) {
		if (nla_type(attr) == VYOMA_NL_A_NAME)
			seen->name = nla_get_string(attr);
		else if (nla_type(attr) == VYOMA_NL_A_TO)
			seen->to = nla_get_string(attr);
		else if (nla_type(attr) == VYOMA_NL_A_STEP)
			seen->step = nla_get_u8(attr);
		else if (nla_type(attr) == VYOMA_NL_A_TAG)
			seen->tag = nla_get_string(attr);
		else if (nla_type(attr) == VYOMA_NL_A_TEXT)
			seen->len += nla_memcpy(watch->text + seen->len, attr,
						(int)(VYOMA_TEXT_MAX - seen->len));
		lost |= nla_type(attr) == VYOMA_NL_A_LOST;
	}
	watch->text[seen->len] = '\0';
	return lost;
}

/* Returns 1 once the packet is one of ours, or 0 for a gap. */
static int receive(struct vyoma_watch *watch, int64_t deadline)
{
	struct pollfd poller = { .fd = vyoma_watch_fd(watch), .events = POLLIN };

	for (;;) {
		struct sockaddr_nl from;
		struct nlmsghdr *packet;
		int len;

		free(watch->packet);
		watch->packet = NULL;
		len = nl_recv(watch->socket, &from, &watch->packet, NULL);
		packet = len > 0 && !from.nl_pid ? (struct nlmsghdr *)watch->packet : NULL;
		if (packet && packet->nlmsg_type != GENL_ID_CTRL)
			return 1;
		if (packet && is_farewell(packet))
			return vyoma_fail(ENODEV,
					  "the module was unloaded: load it, and begin again");
		/* That is libnl's name for ENOBUFS. */
		if (len == -NLE_NOMEM && overrun_begins(&watch->overrun))
			return 0;
		if (len > 0 || len == -NLE_NOMEM)
			continue;
		if (len < 0 && len != -NLE_AGAIN)
			return vyoma_fail(EIO, "cannot read from netlink: %s", nl_geterror(len));
		if (overrun_drains(&watch->overrun))
			return 0;
		if (!TEMP_FAILURE_RETRY(poll(&poller, 1, vyoma_ms_until(deadline))))
			return vyoma_fail(ETIMEDOUT, "nothing has happened");
	}
}

int vyoma_watch_next(struct vyoma_watch *watch, struct vyoma_seen *seen, int timeout_ms)
{
	static const struct vyoma_seen gap = { VYOMA_SEEN_GAP, "", "", "", .tag = "" };
	bool hole = false;

	*seen = gap;
	if (!watch->kept) {
		int got = receive(watch, vyoma_deadline(timeout_ms));

		if (got <= 0)
			return got;
		hole = overrun_sees(&watch->overrun, (struct nlmsghdr *)watch->packet);
	}
	watch->kept = (unpack(watch, seen) || hole) && !watch->kept;
	if (watch->kept)
		*seen = gap;
	return 0;
}

const char *vyoma_step_word(enum vyoma_step step)
{
	static const char *const words[] = {
		[VYOMA_STEP_CALL] = "call",
		[VYOMA_STEP_ANSWER] = "answer",
		[VYOMA_STEP_FAILURE] = "failure",
	};

	return step < ARRAY_SIZE(words) ? words[step] : NULL;
}

char *vyoma_seen_head(const struct vyoma_seen *seen)
{
	const char *step = vyoma_step_word(seen->step);

	if (step)
		return vyoma_format("%s -> %s (%s %s): ", seen->name, seen->to, step, seen->tag);
	return vyoma_format("%s -> %s: ", seen->name, seen->to);
}
