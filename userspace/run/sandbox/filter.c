// SPDX-License-Identifier: MIT
/*
 * The system calls that an app may not make. It has no privilege anyway, so this
 * is about the network, and the parts of the kernel most often used to gain some.
 * A refusal is an error, not a death, so that a program which only probes runs on.
 *
 * For a native app, each of these calls goes to the loader instead, where calls.c answers it.
 */

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "run/base/run.h"
#include "run/sandbox/filter.h"

#define RULE(action, call, ...) check(seccomp_rule_add(filter, action, call, __VA_ARGS__))
#define DENY(error, call, ...) \
	RULE(spec->native ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO(error), call, __VA_ARGS__)
#define ASK(call) RULE(SCMP_ACT_NOTIFY, call, 0)

#define TYPE(type) SCMP_A1(SCMP_CMP_MASKED_EQ, FILTER_TYPE_MASK, type)
#define IS(arg, value) SCMP_CMP(arg, SCMP_CMP_EQ, value)

#define HAS(arg, bit) SCMP_CMP(arg, SCMP_CMP_MASKED_EQ, bit, bit)

/* The kernel looks at only 32 bits of it. */
#define REQUEST(request) SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, request)

static const int never[] = {
	SCMP_SYS(add_key),
	SCMP_SYS(bpf),
	SCMP_SYS(chroot),
	SCMP_SYS(delete_module),
	SCMP_SYS(fanotify_init),
	SCMP_SYS(finit_module),
	SCMP_SYS(fsmount),
	SCMP_SYS(fsopen),
	SCMP_SYS(init_module),
	SCMP_SYS(io_uring_setup),
	SCMP_SYS(kcmp),
	SCMP_SYS(kexec_load),
	SCMP_SYS(keyctl),
	SCMP_SYS(modify_ldt),
	SCMP_SYS(mount),
	SCMP_SYS(move_mount),
	SCMP_SYS(open_by_handle_at),
	SCMP_SYS(open_tree),
	SCMP_SYS(perf_event_open),
	SCMP_SYS(pidfd_getfd),
	SCMP_SYS(pivot_root),
	SCMP_SYS(process_vm_readv),
	SCMP_SYS(process_vm_writev),
	SCMP_SYS(ptrace),
	SCMP_SYS(quotactl),
	SCMP_SYS(reboot),
	SCMP_SYS(request_key),
	SCMP_SYS(setns),
	SCMP_SYS(syslog),
	SCMP_SYS(umount2),
	SCMP_SYS(unshare),
	SCMP_SYS(userfaultfd),
};

static const int never_in_wasi[] = { SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(fork),
				     SCMP_SYS(vfork) };

/* All that reaches an object of an IPC namespace. */
static const int ipc_calls[] = {
	SCMP_SYS(mq_open), SCMP_SYS(mq_unlink),	 SCMP_SYS(msgctl), SCMP_SYS(msgget),
	SCMP_SYS(msgrcv),  SCMP_SYS(msgsnd),	 SCMP_SYS(semctl), SCMP_SYS(semget),
	SCMP_SYS(semop),   SCMP_SYS(semtimedop), SCMP_SYS(shmat),  SCMP_SYS(shmctl),
	SCMP_SYS(shmget),
};

static struct sock_fprog program;
static bool denies_ipc;

static void check(int result)
{
	if (result >= 0)
		return;
	require(VYOMA_FEATURE_SECCOMP);
	require(VYOMA_FEATURE_MEMFD);
	errx(EXIT_RUNNER, "cannot set up the system call filter: %s", strerror(-result));
}

static bool may_have_family(const struct vyoma_spec *spec, int family)
{
	if (family == AF_INET || family == AF_INET6)
		return spec->network || spec->ports.count;
	/* Looking up a name takes a routing socket. */
	return family == AF_NETLINK ? spec->network : family == AF_CAN && spec->can;
}

static void deny_sockets(scmp_filter_ctx filter, const struct vyoma_spec *spec)
{
	int error = may_have_family(spec, AF_INET) ? EAFNOSUPPORT : EACCES;

	if (!may_have_family(spec, AF_INET) && !spec->can) {
		DENY(error, SCMP_SYS(socket), 0);
		return;
	}
	DENY(error, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_GT, AF_CAN));
	for (int family = 0; family <= AF_CAN; family++)
		if (!may_have_family(spec, family))
			DENY(error, SCMP_SYS(socket), 1, IS(0, family));
	DENY(EPROTONOSUPPORT, SCMP_SYS(socket), 1, SCMP_A2(SCMP_CMP_GT, FILTER_PROTOCOL_MAX));
	/* That is SCTP too. */
	DENY(EPROTONOSUPPORT, SCMP_SYS(socket), 2, IS(0, AF_INET), TYPE(SOCK_SEQPACKET));
	DENY(EPROTONOSUPPORT, SCMP_SYS(socket), 2, IS(0, AF_INET6), TYPE(SOCK_SEQPACKET));
}

/* For an app that has ports to listen on, and no network. */
static void deny_outbound(scmp_filter_ctx filter, const struct vyoma_spec *spec)
{
	DENY(EACCES, SCMP_SYS(socket), 2, IS(0, AF_INET), HAS(1, SOCK_DGRAM));
	DENY(EACCES, SCMP_SYS(socket), 2, IS(0, AF_INET6), HAS(1, SOCK_DGRAM));
	DENY(EACCES, SCMP_SYS(connect), 0);
	DENY(EACCES, SCMP_SYS(sendto), 1, HAS(3, MSG_FASTOPEN));
	DENY(EACCES, SCMP_SYS(sendmsg), 1, HAS(2, MSG_FASTOPEN));
	DENY(EACCES, SCMP_SYS(sendmmsg), 1, HAS(3, MSG_FASTOPEN));
	if (spec->native)
		ASK(SCMP_SYS(bind));
}

static void limit_network(scmp_filter_ctx filter, const struct vyoma_spec *spec)
{
	deny_sockets(filter, spec);
	/* A datagram socket of a pair can be aimed at any other. */
	DENY(EACCES, SCMP_SYS(socketpair), 1, HAS(1, SOCK_DGRAM));
	if (spec->ports.count && !spec->network)
		deny_outbound(filter, spec);
	/* The loader checks where a native app listens, and the binding where a WASI app does. */
	if (spec->native ? may_have_family(spec, AF_INET) : !spec->network && !spec->ports.count)
		DENY(EACCES, SCMP_SYS(listen), 0);
}

/*
 * The loader lets a bind() or a connect() of a Unix socket go on, and by then another thread may
 * have changed its arguments. So for an app with ports and no network, Landlock has the last word.
 * These are its structs of Linux 6.7, which Debian 12 lacks.
 */
static void only_listen(const struct vyoma_strings *ports)
{
	const uint64_t bind_tcp = 1, connect_tcp = 2, net_port_rule = 2;
	const uint64_t ruleset[2] = { 0, bind_tcp | connect_tcp };
	__cleanup(closep) int fd =
		(int)syscall(SYS_landlock_create_ruleset, ruleset, sizeof(ruleset), 0);
	bool failed = fd < 0;

	/* The last rule is for port 0, which leaves the choice to the kernel. */
	for (size_t i = 0; !failed && i <= ports->count; i++) {
		const uint64_t rule[2] = { bind_tcp, strtoul(ports->items[i] ?: "0", NULL, 10) };

		failed = syscall(SYS_landlock_add_rule, fd, net_port_rule, rule, 0);
	}
	if (failed || syscall(SYS_landlock_restrict_self, fd, 0)) {
		require(VYOMA_FEATURE_LANDLOCK);
		err(EXIT_RUNNER, "cannot limit the app to its ports");
	}
}

/* libseccomp gives the program only to a file. */
static void export(scmp_filter_ctx filter)
{
	__cleanup(closep) int file = memfd_create("vyoma-filter", MFD_CLOEXEC);
	off_t size;

	check(file < 0 ? -errno : seccomp_export_bpf(filter, file));
	size = lseek(file, 0, SEEK_END);
	program.filter = vyoma_need(realloc(program.filter, size));
	program.len = size / sizeof(*program.filter);
	check(pread(file, program.filter, size, 0) == size ? 0 : -EIO);
}

void filter_build(const struct vyoma_spec *spec)
{
	scmp_filter_ctx filter = vyoma_need(seccomp_init(SCMP_ACT_ALLOW));

	/* The default for a call of another ABI, such as i386's, ends only the thread that made it. */
	check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
	/* As a tree, since the kernel runs it for each system call's number when it is loaded. */
	check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2));
	for (size_t i = 0; i < ARRAY_SIZE(never); i++)
		DENY(EPERM, never[i], 0);
	for (size_t i = 0; !spec->native && i < ARRAY_SIZE(never_in_wasi); i++)
		DENY(EPERM, never_in_wasi[i], 0);
	/* With no IPC namespace of its own, the app would share the host's objects. */
	denies_ipc = spec->native && vyoma_feature_check(VYOMA_FEATURE_IPC_NS, NULL);
	for (size_t i = 0; denies_ipc && i < ARRAY_SIZE(ipc_calls); i++)
		DENY(EPERM, ipc_calls[i], 0);
	/* The C library forks with clone(), and arm64 has no other way. */
	if (!spec->native)
		DENY(EPERM, SCMP_SYS(clone), 1, SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0));
	if (spec->pinned)
		DENY(EPERM, SCMP_SYS(sched_setaffinity), 0);
	DENY(EPERM, SCMP_SYS(clone), 1, HAS(0, CLONE_NEWUSER));
	/* Its flags are out of a filter's sight. The C library falls back on clone(). */
	RULE(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
	/* A child that outlived the loader could otherwise answer its own calls, and allow them. */
	RULE(SCMP_ACT_ERRNO(EBUSY), SCMP_SYS(seccomp), 1, HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER));
	/* Line disciplines are little-used kernel code, and only a driver has a use for them. */
	if (!spec->link.node)
		DENY(EPERM, SCMP_SYS(ioctl), 1, REQUEST(TIOCSETD));
	/* An app that is run by hand has its user's terminal, and these two would type into it. */
	DENY(EPERM, SCMP_SYS(ioctl), 1, REQUEST(TIOCSTI));
	DENY(EPERM, SCMP_SYS(ioctl), 1, REQUEST(TIOCLINUX));
	limit_network(filter, spec);
	export(filter);
	seccomp_release(filter);
}

bool filter_denies_ipc(void)
{
	return denies_ipc;
}

int filter_enter(const struct vyoma_spec *spec)
{
	/* With the second flag, a signal cannot make the app repeat a call that is being answered. */
	const unsigned int asks = SECCOMP_FILTER_FLAG_NEW_LISTENER |
				  SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
	int listener;

	if (spec->native && spec->ports.count && !spec->network)
		only_listen(&spec->ports);
	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, spec->native ? asks : 0,
				&program);
	check(listener < 0 ? -errno : 0);
	return spec->native ? listener : -1;
}
