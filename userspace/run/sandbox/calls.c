// SPDX-License-Identifier: MIT
/*
 * Most of these calls are refused, and the log says so. The loader makes a Unix socket, and calls
 * listen(), in the app's place. No call that moves data comes here.
 */

#include <fcntl.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>

#include "lib/base/channel.h"
#include "lib/client/endpoint.h"
#include "run/base/run.h"
#include "run/sandbox/calls.h"
#include "run/sandbox/filter.h"
#include "run/sandbox/listen.h"
#include "run/sandbox/refusal.h"
#include "run/sandbox/unix.h"
#include "run/sandbox/user.h"

#define NETWORK "network = true to the manifest"

/* What an answer can be, beside 0 and a negative errno. */
enum {
	LISTENS = 1, /* on one of its ports */
	GO_ON, /* the kernel is to carry the call out */
	ANSWERED,
};

static struct {
	const struct vyoma_spec *spec;
	void (*tell)(const char *sentence);
	int handover[2]; /* a channel from each instance in turn */
	int listener; /* of the latest */
	bool has_listened;
	int control;
} self = { .handover = { -1, -1 }, .listener = -1, .control = -1 };

void calls_prepare(const struct vyoma_spec *spec, void (*tell)(const char *sentence))
{
	self.spec = spec;
	self.tell = tell;
	must(vyoma_channel_pair(self.handover));
}

void calls_hand_over(int listener)
{
	if (vyoma_channel_send(self.handover[1], "", 1, &listener, 1))
		err(EXIT_RUNNER, "cannot reach the loader");
	close(listener);
}

/* Most apps never need it. */
static int control(void)
{
	if (self.control < 0)
		self.control = vyoma_endpoint_open();
	return self.control;
}

/* What was opened by the caller's pid is surely the caller's only if that is still waiting. */
static int if_still_waiting(const struct seccomp_notif *call, int fd)
{
	if (fd < 0 || !ioctl(self.listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id))
		return fd;
	close(fd);
	return -1;
}

/* The app's call fails, and the errno alone would not tell why. */
static void explain_no_access(void)
{
	static bool told;

	if (!told && vyoma_feature_check(VYOMA_FEATURE_PTRACE, NULL)) {
		told = true;
		self.tell(vyoma_error());
	}
}

static int open_memory(const struct seccomp_notif *call)
{
	__cleanup(freep) char *path = vyoma_format("/proc/%u/mem", call->pid);

	return if_still_waiting(call, open(path, O_RDWR | O_CLOEXEC));
}

/* Returns its number in the app, or a negative errno. With @is_answer, the call returns that too. */
static int give_socket(const struct seccomp_notif *call, int socket, bool is_answer)
{
	struct seccomp_notif_addfd add = { .id = call->id,
					   .flags = is_answer ? SECCOMP_ADDFD_FLAG_SEND : 0,
					   .srcfd = socket,
					   .newfd_flags = call->data.args[1] & SOCK_CLOEXEC };
	int result = unix_confine(control(), socket, self.spec->uid);

	if (result)
		return result;
	result = ioctl(self.listener, SECCOMP_IOCTL_NOTIF_ADDFD, &add);
	return result < 0 ? -errno : result;
}

static int make_unix_socket(const struct seccomp_notif *call)
{
	const __u64 *args = call->data.args;
	__cleanup(closep) int made = socket(AF_UNIX, (int)args[1] | SOCK_CLOEXEC, (int)args[2]);
	int result = made < 0 ? -errno : give_socket(call, made, true);

	return result < 0 ? result : ANSWERED;
}

static int make_unix_pair(const struct seccomp_notif *call)
{
	__cleanup(closep) int memory = open_memory(call);
	const __u64 *args = call->data.args;
	int made[2], given[2], err;

	if (memory < 0) {
		explain_no_access();
		return -EPERM;
	}
	user_act_as(self.spec->uid);
	err = socketpair(AF_UNIX, (int)args[1] | SOCK_CLOEXEC, (int)args[2], made) ? -errno : 0;
	user_act_as(0);
	if (err)
		return err;
	given[0] = give_socket(call, made[0], false);
	given[1] = given[0] < 0 ? given[0] : give_socket(call, made[1], false);
	close(made[0]);
	close(made[1]);
	if (given[1] < 0)
		return given[1];
	return pwrite(memory, given, sizeof(given), (off_t)args[3]) == sizeof(given) ? 0 : -EFAULT;
}

static int refuse_socket(const struct seccomp_notif *call)
{
	const struct vyoma_spec *spec = self.spec;
	int family = (int)call->data.args[0], type = (int)call->data.args[1];
	int error = spec->network || spec->ports.count ? EAFNOSUPPORT : EACCES;

	if (call->data.args[2] > FILTER_PROTOCOL_MAX && family != AF_PACKET) {
		refusal_note(NULL, "make a socket of protocol %d", (int)call->data.args[2]);
		return -EPROTONOSUPPORT;
	}
	if (family == AF_INET || family == AF_INET6) {
		if ((type & FILTER_TYPE_MASK) == SOCK_SEQPACKET) {
			refusal_note(NULL, "make an SCTP socket");
			return -EPROTONOSUPPORT;
		}
		refusal_note(type & SOCK_DGRAM ? NETWORK :
						 "network = true or network_port to the manifest",
			     "make a %s socket", type & SOCK_DGRAM ? "UDP" : "TCP");
		return -EACCES;
	}
	if (family == AF_NETLINK)
		refusal_note(NETWORK,
			     "make a netlink socket, which lists the network's interfaces");
	else if (family == AF_CAN)
		refusal_note("can = true to the manifest", "make a CAN socket");
	else
		refusal_note(NULL, "make a socket of address family %d", family);
	return -error;
}

/* A pidfd is of a whole process, and the call comes from one of its threads. */
static pid_t process_of(pid_t thread)
{
	__cleanup(freep) char *path = vyoma_format("/proc/%d/status", thread), *line = NULL;
	FILE *status = fopen(path, "re");
	pid_t process = 0;
	size_t size = 0;

	if (!status)
		return 0;
	while (!process && getline(&line, &size, status) > 0)
		if (!strncmp(line, "Tgid:", 5))
			process = (pid_t)strtol(line + 5, NULL, 10);
	fclose(status);
	return process;
}

static int answer_listen(const struct seccomp_notif *call)
{
	__cleanup(closep) int process =
		if_still_waiting(call, pidfd_open(process_of((pid_t)call->pid), 0));
	__cleanup(closep) int socket = pidfd_getfd(process, (int)call->data.args[0], 0);
	int err = socket < 0 ? -errno : 0;

	if (err == -EPERM)
		explain_no_access();
	return err ?: listen_for_app(self.spec, control(), socket, (int)call->data.args[1]);
}

/* Landlock would refuse these too, but without a word. */
static int answer_bind_or_connect(const struct seccomp_notif *call)
{
	__cleanup(closep) int memory = open_memory(call);
	union socket_address address = {};
	uint16_t port;

	if (pread(memory, &address, sizeof(address.v4), (off_t)call->data.args[1]) < 0 ||
	    !address_is_ip(&address))
		return GO_ON;
	if (call->data.nr == SCMP_SYS(connect)) {
		refusal_note(NETWORK, "connect over TCP");
		return -EACCES;
	}
	port = address_port(&address);
	return !port || vyoma_spec_has_port(self.spec, port) ? GO_ON : listen_refuse_port(port);
}

static int refuse_call(const struct seccomp_notif *call)
{
	__cleanup(freep) char *name =
		seccomp_syscall_resolve_num_arch(call->data.arch, call->data.nr);

	if (call->data.nr == SCMP_SYS(ioctl))
		refusal_note(NULL, "type into a terminal, or change its line discipline");
	else if (call->data.nr == SCMP_SYS(clone))
		refusal_note(NULL, "make a user namespace");
	else
		refusal_note(NULL, "call %s()", name ?: "an unknown function");
	return -EPERM;
}

static int judge(const struct seccomp_notif *call)
{
	bool is_unix = (int)call->data.args[0] == AF_UNIX;

	switch (call->data.nr) {
	case SCMP_SYS(socket):
		return is_unix ? make_unix_socket(call) : refuse_socket(call);
	case SCMP_SYS(socketpair):
		return is_unix ? make_unix_pair(call) : -EOPNOTSUPP;
	case SCMP_SYS(listen):
		return answer_listen(call);
	case SCMP_SYS(bind):
	case SCMP_SYS(connect):
		return answer_bind_or_connect(call);
	case SCMP_SYS(sendto):
	case SCMP_SYS(sendmsg):
	case SCMP_SYS(sendmmsg):
		refusal_note(NETWORK, "connect over TCP");
		return -EACCES;
	default:
		return refuse_call(call);
	}
}

/* Returns whether the app now listens on one of its ports. */
static bool answer_call(void)
{
	struct seccomp_notif_resp answer = {};
	struct seccomp_notif call = {};
	int verdict;

	if (ioctl(self.listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
		return false;
	verdict = judge(&call);
	answer.id = call.id;
	answer.error = verdict < 0 ? verdict : 0;
	answer.flags = verdict == GO_ON ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0;
	if (verdict != ANSWERED)
		ioctl(self.listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	return verdict == LISTENS;
}

static void forget_listener(void)
{
	closep(&self.listener);
	self.listener = -1;
}

void calls_poll_for(struct pollfd fds[CALLS_FDS])
{
	fds[0] = (struct pollfd){ .fd = unix_reports_fd(), .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = self.handover[0], .events = POLLIN };
	fds[2] = (struct pollfd){ .fd = self.listener, .events = POLLIN };
}

bool calls_answer(const struct pollfd fds[CALLS_FDS])
{
	if (fds[0].revents)
		unix_explain_failures(self.spec);
	if (fds[1].revents) {
		forget_listener();
		vyoma_channel_receive(self.handover[0], &(char){ 0 }, 1, &self.listener, 1, 0);
		refusals_begin(self.tell);
		unix_forget_failures();
		self.has_listened = false;
	} else if (fds[2].revents & POLLIN) {
		if (answer_call() && !self.has_listened)
			return self.has_listened = true;
	} else if (fds[2].revents) {
		forget_listener();
	}
	return false;
}
