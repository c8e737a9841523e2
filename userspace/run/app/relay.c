// SPDX-License-Identifier: MIT
/*
 * The relay sends and calls for an app's callers, who may not open /dev/vyoma. They never get an
 * endpoint: its holder could list and watch other apps, and nobody could take it back.
 *
 * It is a process apart from the runner, so that neither can hold the other up. It also outlives
 * the runner of an old version, for as long as its calls wait for the new one.
 */

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "lib/client/client.h"
#include "lib/client/relay.h"
#include "run/app/relay.h"
#include "run/code/lock.h"

/* Requests at a time. Each takes a thread here, and a place in the kernel's table of apps. */
#define USER_MAX 64
#define APP_MAX 128
#define BOX_MAX (VYOMA_APPS_MAX / 4)

/* How long a connection may go without its request. A caller that was only slow connects again. */
#define REQUEST_MS 2000

#define STACK_SIZE (256 << 10)

struct connection {
	bool used;
	int channel;
	uid_t user;
};

static struct {
	const char *name;
	int runner;
	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t ended;
	struct connection connections[APP_MAX];
	unsigned int count;
} self = { .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER };

static void answer(int channel, int result, const char *reply)
{
	const char *text = result < 0 ? vyoma_error() : reply;
	struct vyoma_relay_packet head = { .result = result < 0 ? result : 0 };

	vyoma_relay_send(channel, &head, text, result < 0 ? strlen(text) : (size_t)result);
}

/* The relays of a box share one file, and lock one byte of it for each request. */
static int take_box_slot(int slots)
{
	pid_t first = gettid();

	if (slots < 0)
		return vyoma_fail(errno, "the relay of %s cannot open its lock: %m", self.name);
	for (int i = 0; i < BOX_MAX; i++) {
		struct flock byte = { .l_type = F_WRLCK,
				      .l_start = (first + i) % BOX_MAX,
				      .l_len = 1 };

		if (!fcntl(slots, F_OFD_SETLK, &byte))
			return 0;
	}
	return vyoma_fail(
		EBUSY,
		"this box has %d requests of callers under way, which is the limit: try again later",
		BOX_MAX);
}

static int read_request(int channel, struct vyoma_relay_packet *request)
{
	struct pollfd fds[] = { { .fd = channel, .events = POLLIN }, { .fd = self.runner } };
	int len;

	/* Once the runner has hung up, the row may have other groups. The next relay knows them. */
	if (poll(fds, ARRAY_SIZE(fds), REQUEST_MS) <= 0 || fds[1].revents)
		return vyoma_fail(-VYOMA_RELAY_AGAIN, "nothing was sent: connect again");
	/* It has been told that its request failed, so that must not take effect now. */
	if (fds[0].revents & POLLHUP)
		return vyoma_fail(ECANCELED, "the caller has gone");
	len = vyoma_relay_receive(channel, request);
	if (len < 0 || strlen(request->text) != (size_t)len ||
	    (request->op != VYOMA_RELAY_SEND && request->op != VYOMA_RELAY_CALL))
		return vyoma_fail(
			EPROTO,
			"the relay of %s cannot read the request: link the program with libvyoma " VYOMA_RELEASE,
			self.name);
	return 0;
}

static int carry_out(int channel, char **reply)
{
	__cleanup(freep) struct vyoma_relay_packet *request = vyoma_relay_packet_new();
	__cleanup(closep) int slots = -1;
	int err;

	if (!request)
		return vyoma_fail(ENOMEM, "out of memory");
	err = read_request(channel, request);
	if (err)
		return err;
	slots = lock_open("callers", O_RDWR);
	return take_box_slot(slots) ?:
				      vyoma_exchange(self.name, request->text, request->timeout_ms,
					     request->op == VYOMA_RELAY_CALL ? reply : NULL, channel);
}

static void *serve_connection(void *data)
{
	struct connection *connection = data;
	__cleanup(freep) char *reply = NULL;
	int result = carry_out(connection->channel, &reply);

	answer(connection->channel, result, reply);
	close(connection->channel);
	pthread_mutex_lock(&self.lock);
	connection->used = false;
	self.count--;
	pthread_cond_signal(&self.ended);
	pthread_mutex_unlock(&self.lock);
	return NULL;
}

static int start_thread(struct connection *connection)
{
	pthread_attr_t attr;
	pthread_t thread;
	int err;

	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	err = pthread_create(&thread, &attr, serve_connection, connection);
	pthread_attr_destroy(&attr);
	if (err)
		return vyoma_fail(err, "the relay of %s cannot start a thread: %s", self.name,
				  strerror(err));
	return 0;
}

/* The caller holds the lock. The kernel has checked the group, by the mode of the socket. */
static int admit(int channel)
{
	struct connection *vacant = NULL;
	unsigned int of_user = 0;
	struct ucred peer;
	int err;

	if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		return vyoma_fail(errno, "the relay of %s cannot tell who calls: %m", self.name);
	for (size_t i = 0; i < APP_MAX; i++) {
		if (!self.connections[i].used)
			vacant = &self.connections[i];
		else if (self.connections[i].user == peer.uid)
			of_user++;
	}
	if (of_user >= USER_MAX)
		return vyoma_fail(
			EBUSY,
			"you have %d requests to %s under way, which is the limit: wait for one to end",
			USER_MAX, self.name);
	if (!vacant)
		return vyoma_fail(
			EBUSY,
			"%s has %d requests of callers under way, which is the limit: try again later",
			self.name, APP_MAX);
	*vacant = (struct connection){ true, channel, peer.uid };
	err = start_thread(vacant);
	vacant->used = !err;
	self.count += !err;
	return err;
}

/* Returns whether there was one. */
static bool accept_caller(int listener)
{
	int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC), err;

	if (channel < 0)
		return false;
	pthread_mutex_lock(&self.lock);
	err = admit(channel);
	pthread_mutex_unlock(&self.lock);
	if (err) {
		answer(channel, err, NULL);
		close(channel);
	}
	return true;
}

void relay_serve(const char *name, const int *listeners, size_t count, int runner)
{
	__cleanup(freep) struct pollfd *fds = vyoma_need(calloc(count + 1, sizeof(*fds)));

	self.name = name;
	self.runner = fds[count].fd = runner;
	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = listeners[i], .events = POLLIN };
	while (!fds[count].revents) {
		poll(fds, count + 1, -1);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents)
				accept_caller(listeners[i]);
	}
	/* Those who are still in the queue are told to connect again. */
	for (size_t i = 0; i < count; i++) {
		shutdown(listeners[i], SHUT_RD);
		while (accept_caller(listeners[i]))
			;
	}
	pthread_mutex_lock(&self.lock);
	while (self.count)
		pthread_cond_wait(&self.ended, &self.lock);
	pthread_mutex_unlock(&self.lock);
}
