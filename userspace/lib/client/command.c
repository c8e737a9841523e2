// SPDX-License-Identifier: MIT
/* The client's side of the command channel. */

#include <sys/ioctl.h>

#include "lib/client/command.h"
#include "lib/client/endpoint.h"

static int command_on(int endpoint, const void *bytes, size_t len, void *reply, size_t size,
		      int timeout_ms)
{
	struct vyoma_command command = {
		.bytes = (uintptr_t)bytes,
		.reply = (uintptr_t)reply,
		.len = len < UINT32_MAX ? len : UINT32_MAX,
		.reply_size = size < VYOMA_REPLY_MAX ? size : VYOMA_REPLY_MAX,
		.timeout_ms = timeout_ms < 0 ? VYOMA_WAIT_FOREVER : (uint32_t)timeout_ms,
	};
	int got = ioctl(endpoint, VYOMA_IOC_COMMAND, &command);

	if (got >= 0)
		return got;
	if (errno == ETIMEDOUT)
		return vyoma_fail(errno,
				  "vyomad has not answered in time, and may yet carry it out");
	if (errno == EINTR)
		return vyoma_fail(
			errno,
			"a signal ended the wait for vyomad, which may yet carry it out: see 'vyomactl status'");
	return vyoma_endpoint_refused();
}

/* Whether the command changes nothing, and so can be given twice. */
static bool is_query(enum vyoma_op op)
{
	switch (op) {
	case VYOMA_OP_BOOTED:
	case VYOMA_OP_CONFIGURED:
	case VYOMA_OP_DESCRIBE:
	case VYOMA_OP_DESCRIBE_DEVICE:
	case VYOMA_OP_DESCRIBE_PACKAGE:
	case VYOMA_OP_DEVICES:
	case VYOMA_OP_INSTALLED:
	case VYOMA_OP_MANAGED:
	case VYOMA_OP_STATES:
	case VYOMA_OP_WHY:
		return true;
	default:
		return false;
	}
}

int vyoma_command(const void *bytes, size_t len, void *reply, size_t size, int timeout_ms)
{
	__cleanup(closep) int endpoint = vyoma_endpoint_open();

	return endpoint < 0 ? endpoint : command_on(endpoint, bytes, len, reply, size, timeout_ms);
}

/* Fails with -ENOTCONN if there is no daemon, -EREMOTEIO for FAILED, and -ENOENT for UNKNOWN. */
int vyoma_ask_on(int endpoint, const struct vyoma_cmd *cmd, struct vyoma_reply *reply,
		 int64_t deadline)
{
	const char *sentence = (char *)reply->bytes + 1;
	__u8 bytes[VYOMA_CMD_MAX];
	int len;

	/* The kernel restarts no command, so even Ctrl-Z and fg end the wait for one. */
	do {
		len = command_on(endpoint, bytes, vyoma_cmd_encode(bytes, cmd), reply->bytes,
				 VYOMA_REPLY_MAX, vyoma_ms_until(deadline));
	} while (len == -EINTR && is_query(cmd->op));
	if (len < 0)
		return len;
	reply->bytes[len] = '\0';
	reply->body = (struct vyoma_bytes){ .data = reply->bytes + 1, .size = len - 1 };
	if (reply->bytes[0] == VYOMA_REPLY_OK)
		return 0;
	if (reply->bytes[0] != VYOMA_REPLY_FAILED && !cmd->name.len)
		return vyoma_fail(ENOENT, "vyomad does not know this command: restart it");
	if (reply->bytes[0] != VYOMA_REPLY_FAILED)
		return vyoma_fail(
			ENOENT,
			"vyomad has no app called %s: add it to boot.toml, then run 'vyomactl reload'",
			cmd->name.text);
	if (!strcmp(sentence, VYOMA_NO_DAEMON))
		return vyoma_fail(ENOTCONN, "%s: start it first", sentence);
	return vyoma_fail(EREMOTEIO, "%s", sentence);
}

/* The same, on an endpoint of its own. */
int vyoma_ask(const struct vyoma_cmd *cmd, struct vyoma_reply *reply, int64_t deadline)
{
	__cleanup(closep) int endpoint = vyoma_endpoint_open();

	return endpoint < 0 ? endpoint : vyoma_ask_on(endpoint, cmd, reply, deadline);
}

/* Gathers every page of a list of names. */
int vyoma_ask_list(enum vyoma_op op, struct vyoma_strings *names, int64_t deadline)
{
	__cleanup(freep) struct vyoma_reply *reply = vyoma_need(malloc(sizeof(*reply)));
	struct vyoma_cmd cmd = { .op = op };
	size_t count;

	do {
		int err = vyoma_ask(&cmd, reply, deadline);
		char name[VYOMA_NAME_SIZE];

		if (err)
			return err;
		count = vyoma_get_int(&reply->body, 1);
		for (size_t i = 0; i < count; i++) {
			vyoma_get_str(&reply->body, name);
			vyoma_strings_add(names, name);
			/* Whether it runs. */
			vyoma_bytes_take(&reply->body, op == VYOMA_OP_INSTALLED);
		}
		cmd.index += count;
	} while (count == VYOMA_CMD_LIST_MAX);
	return 0;
}
