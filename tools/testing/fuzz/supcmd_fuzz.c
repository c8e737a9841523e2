// SPDX-License-Identifier: MIT
/* Commands, notices and the entries of replies: what is read is written back as it came. */

#include <ctype.h>
#include <linux/vyoma_device.h>
#include <linux/vyoma_text.h>

#include "target.h"

#define READING(bytes, len)                            \
	{                                              \
		.data = (__u8 *)(bytes), .size = (len) \
	}
#define WRITING(buffer)                                  \
	{                                                \
		.data = (buffer), .size = sizeof(buffer) \
	}

/* Only a name may come back changed, and only by folding. */
static void check_same(const __u8 *made, const char *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		HOLDS(made[i] == (__u8)data[i] || made[i] == tolower((__u8)data[i]) ||
		      (made[i] == '-' && data[i] == '_'));
}

static void check_name(const struct vyoma_name *name)
{
	struct vyoma_name again;

	HOLDS(vyoma_name_parse(&again, name->text, strlen(name->text)));
	HOLDS(vyoma_name_equal(&again, name));
}

static bool check_command(const char *data, size_t len)
{
	__u8 made[VYOMA_CMD_MAX];
	enum vyoma_cmd_shape shape;
	struct vyoma_name peer;
	struct vyoma_cmd cmd;
	size_t size;

	/* A field that decoding leaves alone must not pass for an empty one. */
	memset(&cmd, 0x5a, sizeof(cmd));
	if (!vyoma_cmd_decode(&cmd, data, len))
		return false;
	shape = vyoma_cmd_shape(cmd.op);
	HOLDS(len <= VYOMA_CMD_MAX && cmd.peer_count <= VYOMA_CMD_PEERS_MAX);
	if (shape != VYOMA_SHAPE_BARE && shape != VYOMA_SHAPE_LIST)
		check_name(&cmd.name);
	for (unsigned int i = 0; i < cmd.peer_count; i++)
		HOLDS(vyoma_peer_parse(&peer, cmd.peers[i].text, strlen(cmd.peers[i].text)) &&
		      vyoma_name_equal(&peer, &cmd.peers[i]));
	if (shape == VYOMA_SHAPE_PACKAGE)
		HOLDS(*cmd.version && is_printable(cmd.version) && !strpbrk(cmd.version, " \t"));

	size = vyoma_cmd_encode(made, &cmd);
	/* An index of 0 may be given or left out. */
	HOLDS(size == (shape == VYOMA_SHAPE_LIST && !cmd.index ? 2 : len));
	check_same(made, data, size);
	return true;
}

static void check_death(const struct vyoma_death *death)
{
	char text[VYOMA_DEATH_TEXT_SIZE];

	HOLDS(strnlen(death->by, sizeof(death->by)) <= VYOMA_NAME_MAX);
	HOLDS(vyoma_death_text(text, death, true) < (int)sizeof(text));
}

static bool check_notice(const char *data, size_t len)
{
	__u8 made[3 * VYOMA_NAME_SIZE];
	struct vyoma_bytes in = READING(data, len), out = WRITING(made);
	struct vyoma_death death;
	struct vyoma_name name;

	if (!vyoma_get_notice(&in, &name, &death))
		return false;
	check_name(&name);
	check_death(&death);
	vyoma_put_notice(&out, &name, &death);
	/* A text ends at its first NUL. */
	HOLDS(!out.overrun && (out.at == len || (out.at < len && !data[out.at])));
	check_same(made, data, out.at);
	return true;
}

/* What was written reads as the same @value, and is the input again unless a text had a NUL. */
#define ROUND_TRIP(type, get, put, data, len)                                      \
	({                                                                         \
		__u8 made[3 * VYOMA_NAME_SIZE], remade[sizeof(made)];              \
		struct vyoma_bytes in = READING(data, len), out = WRITING(made);   \
		struct vyoma_bytes back = WRITING(made), again = WRITING(remade);  \
		type value;                                                        \
		memset(&value, 0x5a, sizeof(value));                               \
		get(&in, &value);                                                  \
		put(&out, &value);                                                 \
		get(&back, &value);                                                \
		put(&again, &value);                                               \
		HOLDS(in.at <= in.size && !out.overrun && back.at == out.at);      \
		HOLDS(again.at == out.at && !memcmp(made, remade, out.at));        \
		HOLDS(in.overrun || out.at <= in.at);                              \
		(!in.overrun && in.at == out.at && !memcmp(made, in.data, in.at)); \
	})

static bool check_entries(const char *data, size_t len)
{
	struct vyoma_bytes bytes = READING(data, len);
	struct vyoma_death_reply reply;
	bool head = ROUND_TRIP(struct vyoma_events_head, vyoma_get_events_head,
			       vyoma_put_events_head, data, len);
	bool event =
		ROUND_TRIP(struct vyoma_event_entry, vyoma_get_event, vyoma_put_event, data, len);
	bool usb = ROUND_TRIP(struct vyoma_usb_entry, vyoma_get_usb, vyoma_put_usb, data, len);
	bool death = ROUND_TRIP(struct vyoma_death_reply, vyoma_get_death_reply,
				vyoma_put_death_reply, data, len);

	HOLDS(head == (len >= 9));
	HOLDS(event == (len >= 10 && (__u8)data[9] <= VYOMA_NAME_MAX &&
			strnlen(data + 10, len - 10) >= (__u8)data[9]));
	if (vyoma_get_death_reply(&bytes, &reply))
		check_death(&reply.death);
	return event || usb || death;
}

bool fuzz_one(const char *data, size_t len)
{
	bool command = check_command(data, len), notice = check_notice(data, len);

	return check_entries(data, len) || command || notice;
}

void fuzz_start(void)
{
	struct vyoma_cmd largest = { .op = VYOMA_OP_SPAWN, .peer_count = VYOMA_CMD_PEERS_MAX };
	__u8 bytes[VYOMA_CMD_MAX];

	SEED("\1S\377\377\377\377Acme/my_app\0pong\0ping");
	SEED("\1Wpong");
	SEED("\1M\1\0\0\0");
	SEED("\1Iacme/counter 1.0.0");
	SEED("\1E");
	seed((char[]){ 'a', 0, VYOMA_HOW_KILLED, 'b' }, 4);
	seed((char[]){ 'a', 0, VYOMA_HOW_FAULT, [11] = 0 }, 12);
	seed((char[]){ 'a', 0, VYOMA_HOW_EXITED, [6] = 0 }, 7);
	SEED("plugVVPP\0031-2\004xhci");
	SEED("secs\1VVPP\5meter");
	SEED("sincdeatsecs\1\0address.\6killer");

	largest.name.len = VYOMA_NAME_MAX;
	memset(largest.name.text, 'a', VYOMA_NAME_MAX);
	for (unsigned int i = 0; i < largest.peer_count; i++)
		largest.peers[i] = largest.name;
	seed(bytes, vyoma_cmd_encode(bytes, &largest));
}
