/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The bytes of commands, replies and death notices. Documentation/commands.rst
 * is their manual. Integers are little-endian. Nothing here needs a kernel.
 */
#ifndef _UAPI_LINUX_VYOMA_SUPCMD_H
#define _UAPI_LINUX_VYOMA_SUPCMD_H

#include <linux/vyoma_line.h>

#define VYOMA_CMD_MARKER 0x01
#define VYOMA_CMD_PEERS_MAX 6
#define VYOMA_CMD_MAX (6 + VYOMA_NAME_MAX + (VYOMA_CMD_PEERS_MAX * (1 + VYOMA_NAME_MAX)) + 1)
#define VYOMA_CMD_ANY_CORE 0xffffffffU
#define VYOMA_CMD_LIST_MAX 255
#define VYOMA_CMD_VERSION_MAX 64
#define VYOMA_REPLY_MAX 65536

enum vyoma_op {
	VYOMA_OP_SPAWN = 'S',
	VYOMA_OP_RESTART = 'R',
	VYOMA_OP_DEATH = 'X',
	VYOMA_OP_MANAGED = 'M',
	VYOMA_OP_DEVICES = 'D',
	VYOMA_OP_EVENTS = 'E',
	VYOMA_OP_WHY = 'W',
	VYOMA_OP_INSTALL = 'I',
	VYOMA_OP_UNINSTALL = 'O',
	VYOMA_OP_INSTALLED = 'L',
	VYOMA_OP_HANDOVER = 'H',

	/* Those that vyomactl uses beside them. */
	VYOMA_OP_START_READY = 's',
	VYOMA_OP_RESTART_READY = 'r',
	VYOMA_OP_STOP = 't',
	VYOMA_OP_DESCRIBE = 'd',
	VYOMA_OP_CONFIGURED = 'c',
	VYOMA_OP_RELOAD = 'l',
	VYOMA_OP_BOOTED = 'b',
	VYOMA_OP_SHUTDOWN = 'q',
	VYOMA_OP_USB = 'u',
	VYOMA_OP_DESCRIBE_DEVICE = 'v',
	VYOMA_OP_HANDOVER_ANY = 'h', /* to an older version too */
	VYOMA_OP_PURGE = 'p',
	VYOMA_OP_DESCRIBE_PACKAGE = 'g',
	VYOMA_OP_STATES = 'a',
};

/* What follows OK in the reply to HANDOVER. */
#define VYOMA_WENT_LIVE 'H'
#define VYOMA_WENT_BY_RESTART 'R'

enum vyoma_verdict {
	VYOMA_REPLY_OK,
	VYOMA_REPLY_FAILED,
	VYOMA_REPLY_UNKNOWN,
};

/* A cursor that writes or reads. Once it has overrun, it does nothing more. */
struct vyoma_bytes {
	__u8 *data;
	size_t size;
	size_t at;
	bool overrun;
};

static inline __u8 *vyoma_bytes_take(struct vyoma_bytes *bytes, size_t len)
{
	bytes->overrun |= len > bytes->size - bytes->at;
	if (bytes->overrun)
		return NULL;
	bytes->at += len;
	return bytes->data + bytes->at - len;
}

static inline void vyoma_put(struct vyoma_bytes *out, const void *data, size_t len)
{
	__u8 *to = vyoma_bytes_take(out, len);

	if (to)
		memcpy(to, data, len);
}

static inline void vyoma_put_int(struct vyoma_bytes *out, __u64 value, size_t size)
{
	__u8 *to = vyoma_bytes_take(out, size);

	for (; to && size--; value >>= 8)
		*to++ = value & 0xff;
}

static inline void vyoma_put_str(struct vyoma_bytes *out, const char *text)
{
	vyoma_put_int(out, strlen(text), 1);
	vyoma_put(out, text, strlen(text));
}

static inline __u64 vyoma_get_int(struct vyoma_bytes *in, size_t size)
{
	const __u8 *from = vyoma_bytes_take(in, size);
	__u64 value = 0;

	while (from && size--)
		value = value << 8 | from[size];
	return value;
}

/* Copies @len bytes as a string into @text, which has room for VYOMA_NAME_SIZE. */
static inline void vyoma_get_text(struct vyoma_bytes *in, char *text, size_t len)
{
	const __u8 *from = vyoma_bytes_take(in, len <= VYOMA_NAME_MAX ? len : (size_t)-1);

	if (from)
		memcpy(text, from, len);
	text[from ? len : 0] = '\0';
}

static inline void vyoma_get_str(struct vyoma_bytes *in, char *text)
{
	vyoma_get_text(in, text, vyoma_get_int(in, 1));
}

/* Reads a name that ends at a NUL or at the end. */
static inline bool vyoma_get_peer(struct vyoma_bytes *in, struct vyoma_name *name)
{
	const char *text = (const char *)in->data + in->at;
	size_t len = strnlen(text, in->size - in->at);

	return vyoma_bytes_take(in, len) && vyoma_peer_parse(name, text, len);
}

static inline bool vyoma_get_name(struct vyoma_bytes *in, struct vyoma_name *name)
{
	return vyoma_get_peer(in, name) && !vyoma_name_box(name);
}

static inline bool vyoma_bytes_done(const struct vyoma_bytes *in)
{
	return !in->overrun && in->at == in->size;
}

struct vyoma_cmd {
	enum vyoma_op op;
	__u32 core; /* SPAWN and RESTART */
	__u32 index; /* a list: the entry to start from */
	struct vyoma_name name;
	unsigned int peer_count;
	struct vyoma_name peers[VYOMA_CMD_PEERS_MAX];
	char version[VYOMA_CMD_VERSION_MAX + 1]; /* of a package */
};

/* What follows an opcode. */
enum vyoma_cmd_shape {
	VYOMA_SHAPE_UNKNOWN,
	VYOMA_SHAPE_BARE,
	VYOMA_SHAPE_NAME,
	VYOMA_SHAPE_LAUNCH,
	VYOMA_SHAPE_LIST,
	VYOMA_SHAPE_PACKAGE,
};

static inline enum vyoma_cmd_shape vyoma_cmd_shape(enum vyoma_op op)
{
	switch (op) {
	case VYOMA_OP_SPAWN:
	case VYOMA_OP_RESTART:
	case VYOMA_OP_START_READY:
	case VYOMA_OP_RESTART_READY:
		return VYOMA_SHAPE_LAUNCH;
	case VYOMA_OP_DEATH:
	case VYOMA_OP_WHY:
	case VYOMA_OP_STOP:
	case VYOMA_OP_DESCRIBE:
	case VYOMA_OP_UNINSTALL:
	case VYOMA_OP_PURGE:
	case VYOMA_OP_DESCRIBE_PACKAGE:
		return VYOMA_SHAPE_NAME;
	case VYOMA_OP_MANAGED:
	case VYOMA_OP_CONFIGURED:
	case VYOMA_OP_STATES:
	case VYOMA_OP_DEVICES:
	case VYOMA_OP_INSTALLED:
	case VYOMA_OP_USB:
	case VYOMA_OP_DESCRIBE_DEVICE:
		return VYOMA_SHAPE_LIST;
	case VYOMA_OP_INSTALL:
	case VYOMA_OP_HANDOVER:
	case VYOMA_OP_HANDOVER_ANY:
		return VYOMA_SHAPE_PACKAGE;
	case VYOMA_OP_EVENTS:
	case VYOMA_OP_RELOAD:
	case VYOMA_OP_BOOTED:
	case VYOMA_OP_SHUTDOWN:
		return VYOMA_SHAPE_BARE;
	}
	return VYOMA_SHAPE_UNKNOWN;
}

/* Builds MARKER op [core] [name] [SPACE version] (NUL peer)*. Returns its length, or else 0. */
static inline size_t vyoma_cmd_encode(__u8 buf[VYOMA_CMD_MAX], const struct vyoma_cmd *cmd)
{
	struct vyoma_bytes out = { .data = buf, .size = VYOMA_CMD_MAX };
	enum vyoma_cmd_shape shape = vyoma_cmd_shape(cmd->op);
	unsigned int i;

	if (!shape || cmd->peer_count > (shape == VYOMA_SHAPE_LAUNCH ? VYOMA_CMD_PEERS_MAX : 0))
		return 0;
	vyoma_put_int(&out, VYOMA_CMD_MARKER, 1);
	vyoma_put_int(&out, cmd->op, 1);
	if (shape == VYOMA_SHAPE_LIST && cmd->index)
		vyoma_put_int(&out, cmd->index, 4);
	if (shape == VYOMA_SHAPE_LAUNCH)
		vyoma_put_int(&out, cmd->core, 4);
	if (shape != VYOMA_SHAPE_BARE && shape != VYOMA_SHAPE_LIST)
		vyoma_put(&out, cmd->name.text, cmd->name.len);
	if (shape == VYOMA_SHAPE_PACKAGE) {
		vyoma_put_int(&out, ' ', 1);
		vyoma_put(&out, cmd->version, strlen(cmd->version));
	}
	for (i = 0; i < cmd->peer_count; i++) {
		vyoma_put_int(&out, 0, 1);
		vyoma_put(&out, cmd->peers[i].text, cmd->peers[i].len);
	}
	return out.overrun ? 0 : out.at;
}

/* Reads "name version" to the end. A version is one word of printable ASCII. */
static inline bool vyoma_get_package(struct vyoma_bytes *in, struct vyoma_cmd *cmd)
{
	size_t len = 0;

	if (!vyoma_name_scan(&cmd->name, (const char *)in->data + in->at, in->size - in->at) ||
	    !vyoma_bytes_take(in, cmd->name.len) || vyoma_get_int(in, 1) != ' ')
		return false;
	while (len < VYOMA_CMD_VERSION_MAX && in->at < in->size && in->data[in->at] > ' ' &&
	       in->data[in->at] <= '~')
		cmd->version[len++] = (char)in->data[in->at++];
	cmd->version[len] = '\0';
	return len && vyoma_bytes_done(in);
}

/* Returns whether the bytes are a whole command, and nothing more. */
static inline bool vyoma_cmd_decode(struct vyoma_cmd *cmd, const void *data, size_t len)
{
	struct vyoma_bytes in = { .data = (__u8 *)data, .size = len };
	enum vyoma_cmd_shape shape;

	if (vyoma_get_int(&in, 1) != VYOMA_CMD_MARKER)
		return false;
	cmd->op = (enum vyoma_op)vyoma_get_int(&in, 1);
	shape = vyoma_cmd_shape(cmd->op);
	cmd->index = shape == VYOMA_SHAPE_LIST && in.at < len ? vyoma_get_int(&in, 4) : 0;
	cmd->core = shape == VYOMA_SHAPE_LAUNCH ? vyoma_get_int(&in, 4) : VYOMA_CMD_ANY_CORE;
	if ((shape == VYOMA_SHAPE_LAUNCH || shape == VYOMA_SHAPE_NAME) &&
	    !vyoma_get_name(&in, &cmd->name))
		return false;
	if (shape == VYOMA_SHAPE_PACKAGE && !vyoma_get_package(&in, cmd))
		return false;
	for (cmd->peer_count = 0; shape == VYOMA_SHAPE_LAUNCH && in.at < len; cmd->peer_count++)
		if (cmd->peer_count == VYOMA_CMD_PEERS_MAX || vyoma_get_int(&in, 1) ||
		    !vyoma_get_peer(&in, &cmd->peers[cmd->peer_count]))
			return false;
	return shape && vyoma_bytes_done(&in);
}

static inline void vyoma_put_notice(struct vyoma_bytes *out, const struct vyoma_name *name,
				    const struct vyoma_death *death)
{
	vyoma_put(out, name->text, name->len + 1U);
	vyoma_put_int(out, death->how, 1);
	if (death->how == VYOMA_HOW_KILLED) {
		vyoma_put(out, death->by, strlen(death->by));
	} else if (death->how == VYOMA_HOW_FAULT) {
		vyoma_put_int(out, death->kind, 1);
		vyoma_put_int(out, death->addr, 8);
	} else {
		vyoma_put_int(out, death->status, 4);
	}
}

/* A notice tells neither the signal nor the time, which stay zero. */
static inline bool vyoma_get_notice(struct vyoma_bytes *in, struct vyoma_name *name,
				    struct vyoma_death *death)
{
	memset(death, 0, sizeof(*death));
	if (!vyoma_get_name(in, name) || vyoma_get_int(in, 1))
		return false;
	death->how = vyoma_get_int(in, 1);
	if (death->how == VYOMA_HOW_KILLED) {
		vyoma_get_text(in, death->by, in->size - in->at);
	} else if (death->how == VYOMA_HOW_FAULT) {
		death->kind = vyoma_get_int(in, 1);
		death->addr = vyoma_get_int(in, 8);
	} else if (death->how == VYOMA_HOW_EXITED) {
		death->status = vyoma_get_int(in, 4);
	} else {
		return false;
	}
	return vyoma_bytes_done(in);
}

/* What follows OK in the reply to DEATH. The times are seconds of uptime. */
struct vyoma_death_reply {
	__u32 since;
	__u32 deaths;
	__u32 secs;
	struct vyoma_death death; /* without the signal and uptime_ns */
};

static inline void vyoma_put_death_reply(struct vyoma_bytes *out,
					 const struct vyoma_death_reply *reply)
{
	const struct vyoma_death *death = &reply->death;

	vyoma_put_int(out, reply->since, 4);
	vyoma_put_int(out, reply->deaths, 4);
	vyoma_put_int(out, reply->secs, 4);
	vyoma_put_int(out, death->how, 1);
	vyoma_put_int(out, death->kind, 1);
	vyoma_put_int(out, death->how == VYOMA_HOW_EXITED ? death->status : death->addr, 8);
	vyoma_put_str(out, death->by);
}

static inline bool vyoma_get_death_reply(struct vyoma_bytes *in, struct vyoma_death_reply *reply)
{
	struct vyoma_death *death = &reply->death;

	memset(reply, 0, sizeof(*reply));
	reply->since = vyoma_get_int(in, 4);
	reply->deaths = vyoma_get_int(in, 4);
	reply->secs = vyoma_get_int(in, 4);
	death->how = vyoma_get_int(in, 1);
	death->kind = vyoma_get_int(in, 1);
	if (death->how == VYOMA_HOW_EXITED)
		death->status = vyoma_get_int(in, 8);
	else
		death->addr = vyoma_get_int(in, 8);
	vyoma_get_str(in, death->by);
	return vyoma_bytes_done(in);
}

/* The sentence after FAILED, when it is the kernel that says so. */
#define VYOMA_NO_DAEMON "vyomad is not running"
#define VYOMA_DAEMON_DIED "vyomad ended before it answered"

#endif
