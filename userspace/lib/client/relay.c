// SPDX-License-Identifier: MIT
/* The caller's side of a relay, and the packets that both sides use. */

#include <dirent.h>
#include <grp.h>
#include <poll.h>
#include <sys/socket.h>

#include "lib/base/channel.h"
#include "lib/client/relay.h"
#include "lib/client/send.h"

/* One byte more than is allowed, so that a text that is too long can be told. */
#define PACKET_SIZE (sizeof(struct vyoma_relay_packet) + VYOMA_TEXT_MAX + 1)

/* The relay keeps the timeout, since only it knows whether the line went. We wait this much longer. */
#define GRACE_MS 2000

/* While a runner is replaced, its sockets refuse us. We try for 2 s, and a few times in any case. */
#define RETRY_MS 10
#define TRIES_MIN 3
#define TRIES_MAX 200

/* How many of an app's groups a refusal names. */
#define GROUPS_SHOWN 4

struct vyoma_relay_packet *vyoma_relay_packet_new(void)
{
	return malloc(PACKET_SIZE + 1);
}

int vyoma_relay_send(int channel, const struct vyoma_relay_packet *head, const char *text,
		     size_t len)
{
	struct iovec parts[] = { { (void *)head, sizeof(*head) }, { (void *)text, len } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };

	return sendmsg(channel, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

int vyoma_relay_receive(int channel, struct vyoma_relay_packet *packet)
{
	ssize_t len = vyoma_channel_receive(channel, packet, PACKET_SIZE, NULL, 0, MSG_DONTWAIT);

	if (len <= 0)
		return len ? (int)len : -ENODATA;
	len -= sizeof(*packet);
	if (len < 0 || len > VYOMA_TEXT_MAX)
		return -EPROTO;
	packet->text[len] = '\0';
	return (int)len;
}

static void closedirp(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* Returns the name of the next socket, or NULL. One that begins with a dot is still being made. */
static const char *next_socket(DIR *listing)
{
	const struct dirent *entry;

	do
		entry = readdir(listing);
	while (entry && entry->d_name[0] == '.');
	return entry ? entry->d_name : NULL;
}

void vyoma_relay_sweep(const char *name, bool folder_too)
{
	__cleanup(freep) char *folder = vyoma_name_path(VYOMA_CALLERS_DIR, name, "");
	__cleanup(closedirp) DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (const char *socket; (socket = next_socket(listing));) {
		__cleanup(closep) int channel = vyoma_channel_connect(dirfd(listing), socket);

		if (channel == -ECONNREFUSED)
			unlinkat(dirfd(listing), socket, 0);
	}
	if (folder_too)
		rmdir(folder);
}

static void add_group_name(struct vyoma_strings *names, const char *socket)
{
	gid_t id = strtoul(socket, NULL, 10);
	struct group group, *found = NULL;
	char space[16384], number[16];

	snprintf(number, sizeof(number), "%u", id);
	getgrgid_r(id, &group, space, sizeof(space), &found);
	if (!vyoma_strings_has(names, found ? found->gr_name : number))
		vyoma_strings_add(names, found ? found->gr_name : number);
}

static int refuse_outsider(const char *name, DIR *listing)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	char list[256] = "";

	rewinddir(listing);
	for (const char *socket; names.count < GROUPS_SHOWN && (socket = next_socket(listing));)
		add_group_name(&names, socket);
	vyoma_strings_sort(&names);
	for (size_t i = 0; i < names.count; i++)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", i ? " or " : "",
			 names.items[i]);
	return vyoma_fail(
		EACCES,
		"you are not among the callers of %s: join the group %s and log in again, or run as root",
		name, list);
}

/* Returns a channel to a relay of the app, by whichever of its sockets lets us in. */
static int reach(const char *name)
{
	__cleanup(freep) char *folder = vyoma_name_path(VYOMA_CALLERS_DIR, name, "");
	__cleanup(closedirp) DIR *listing = opendir(folder);
	bool denied = false, changing = false;

	if (!listing && errno == ENOENT)
		return vyoma_fail(
			EACCES,
			"no permission to use /dev/vyoma, and no app called %s has started with callers: run as root, or add callers = [\"GROUP\"] to its row",
			name);
	if (!listing)
		return vyoma_fail(errno, "cannot read %s: %m", folder);
	for (const char *socket; (socket = next_socket(listing));) {
		int channel = vyoma_channel_connect(dirfd(listing), socket);

		if (channel >= 0)
			return channel;
		if (channel == -EACCES)
			denied = true;
		else if (channel == -ECONNREFUSED || channel == -ENOENT || channel == -EAGAIN)
			changing = true;
		else
			return vyoma_fail(-channel, "cannot connect to %s/%s: %s", folder, socket,
					  strerror(-channel));
	}
	if (changing)
		return VYOMA_RELAY_AGAIN;
	if (denied)
		return refuse_outsider(name, listing);
	return vyoma_fail(ESRCH, "%s is not running: ask root to start it", name);
}

static bool await_answer(int channel, int64_t deadline)
{
	struct pollfd poller = { .fd = channel, .events = POLLIN };

	if (deadline != VYOMA_NEVER)
		deadline += GRACE_MS;
	return TEMP_FAILURE_RETRY(poll(&poller, 1, vyoma_ms_until(deadline))) > 0;
}

/* Returns the length of the text in @answer. */
static int ask_once(const char *name, uint32_t op, const char *text, int64_t deadline,
		    struct vyoma_relay_packet *answer)
{
	__cleanup(closep) int channel = reach(name);
	struct vyoma_relay_packet head = { .op = op, .timeout_ms = vyoma_ms_until(deadline) };
	int len = channel < 0 ? 0 : vyoma_relay_send(channel, &head, text, strlen(text));
	bool unread = len == -EPIPE || len == -ECONNRESET;

	if (channel < 0)
		return channel;
	if (len && !unread)
		return vyoma_fail(-len, "cannot write to the relay of %s: %s", name,
				  strerror(-len));
	if (!await_answer(channel, deadline))
		return vyoma_fail(ETIMEDOUT,
				  "the relay of %s has not answered: ask root to check it", name);
	len = vyoma_relay_receive(channel, answer);
	/* The relay has closed with our request unread. Linux says so before it gives any answer. */
	if (len == -ECONNRESET) {
		unread = true;
		len = vyoma_relay_receive(channel, answer);
	}
	if (len < 0 && unread)
		return VYOMA_RELAY_AGAIN;
	if (len < 0)
		return vyoma_fail(ECONNRESET,
				  "the relay of %s has died: check whether the app got the line",
				  name);
	return answer->result ? vyoma_fail(-answer->result, "%s", answer->text) : len;
}

int vyoma_relay_ask(const char *name, const char *text, int64_t deadline, char **reply)
{
	__cleanup(freep) struct vyoma_relay_packet *answer = vyoma_relay_packet_new();
	uint32_t op = reply ? VYOMA_RELAY_CALL : VYOMA_RELAY_SEND;
	int len;

	if (!answer)
		return vyoma_fail(ENOMEM, "out of memory");
	for (int tries = 1; (len = ask_once(name, op, text, deadline, answer)) == VYOMA_RELAY_AGAIN;
	     tries++) {
		if (tries == TRIES_MAX || (tries >= TRIES_MIN && !vyoma_ms_until(deadline)))
			return vyoma_fail(ESRCH,
					  "the relay of %s is not running: ask root to check it",
					  name);
		poll(NULL, 0, RETRY_MS);
	}
	return len < 0 || !reply ? len : vyoma_copy_text(reply, answer->text, len);
}
