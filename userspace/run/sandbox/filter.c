// SPDX-License-Identifier: MIT
/*
 * The system calls that an app may not make. It has no privilege anyway, so this
 * is about the network, and the parts of the kernel most often used to gain some.
 * A refusal is an error, not a death, so that a program which only probes runs on.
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

#define DENY(error, call, ...) \
	check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), call, __VA_ARGS__))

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

static struct sock_fprog program;

static void check(int result)
{
	if (result < 0)
		errx(EXIT_RUNNER, "cannot set up the system call filter: %s", strerror(-result));
}

static void deny_sockets(scmp_filter_ctx filter, const struct vyoma_spec *spec)
{
	if (!spec->ports.count)
		DENY(EACCES, SCMP_SYS(listen), 0);
	if (!spec->network && !spec->ports.count) {
		DENY(EACCES, SCMP_SYS(socket), 0);
		return;
	}
	/* Looking up a name takes a routing socket. Unix ones would reach the host's services. */
	DENY(EAFNOSUPPORT, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (int family = 0; family <= AF_NETLINK; family++)
		if (family != AF_INET && family != AF_INET6 &&
		    !(spec->network && family == AF_NETLINK))
			DENY(EAFNOSUPPORT, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, family));
	/* MPTCP and SCTP, which Landlock does not take for TCP. */
	DENY(EPROTONOSUPPORT, SCMP_SYS(socket), 1, SCMP_A2(SCMP_CMP_GT, 58));
	if (spec->network)
		return;
	DENY(EACCES, SCMP_SYS(connect), 0);
	DENY(EACCES, SCMP_SYS(socket), 1, HAS(1, SOCK_DGRAM));
	DENY(EACCES, SCMP_SYS(sendto), 1, HAS(3, MSG_FASTOPEN));
	DENY(EACCES, SCMP_SYS(sendmsg), 1, HAS(2, MSG_FASTOPEN));
	DENY(EACCES, SCMP_SYS(sendmmsg), 1, HAS(3, MSG_FASTOPEN));
}

/* seccomp cannot see a port. These are Landlock's structs of Linux 6.7, which Debian 12 lacks. */
static void bind_only_to(uint32_t port)
{
	const uint64_t bind_tcp = 1, net_port_rule = 2;
	const uint64_t ruleset[2] = { 0, bind_tcp }, rule[2] = { bind_tcp, port };
	__cleanup(closep) int fd =
		(int)syscall(SYS_landlock_create_ruleset, ruleset, sizeof(ruleset), 0);

	if (fd < 0 || syscall(SYS_landlock_add_rule, fd, net_port_rule, rule, 0) ||
	    syscall(SYS_landlock_restrict_self, fd, 0))
		errx(EXIT_RUNNER,
		     "network_port needs Landlock for a native app (%s): boot Linux 6.7 or newer, with landlock in its lsm= list",
		     errno == E2BIG ? "this kernel's knows no ports" : strerror(errno));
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
	if (spec->pinned)
		DENY(EPERM, SCMP_SYS(sched_setaffinity), 0);
	DENY(EPERM, SCMP_SYS(clone), 1, HAS(0, CLONE_NEWUSER));
	/* Its flags are out of a filter's sight. The C library falls back on clone(). */
	DENY(ENOSYS, SCMP_SYS(clone3), 0);
	/* A datagram socket of a pair could still be aimed at one of the host's. */
	DENY(EACCES, SCMP_SYS(socketpair), 1, HAS(1, SOCK_DGRAM));
	/* An app that is run by hand has its user's terminal, and these two would type into it. */
	DENY(EPERM, SCMP_SYS(ioctl), 1, REQUEST(TIOCSTI));
	DENY(EPERM, SCMP_SYS(ioctl), 1, REQUEST(TIOCLINUX));
	deny_sockets(filter, spec);
	export(filter);
	seccomp_release(filter);
}

void filter_enter(const struct vyoma_spec *spec)
{
	if (spec->native && spec->ports.count)
		bind_only_to(strtoul(spec->ports.items[0], NULL, 10));
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		check(-errno);
}
