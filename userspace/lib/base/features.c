// SPDX-License-Identifier: MIT
/*
 * Each feature is found by asking the running kernel, since its configuration is often not on the
 * box, and a boot option, a sysctl or a container can withhold what was built.
 */

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/landlock.h>
#include <linux/magic.h>
#include <linux/seccomp.h>
#include <linux/vyoma.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "lib/base/features.h"
#include "lib/base/paths.h"

#define BUILD_WITH "build the kernel with "
#define UNFILTER "let it through the system call filter that Vyoma is started under"

/* The first that knows TCP ports, in Linux 6.7. */
#define LANDLOCK_ABI_PORTS 4

struct feature {
	const char *word;
	enum vyoma_severity severity;
	const char *loss;
	const char *remedy; /* unless the probe knows a better one */
	/* Returns NULL if the feature is there, and else the remedy, to be freed. */
	char *(*probe)(const struct feature *feature, const char *cgroup);
	long call; /* for probe_call() */
};

static char *unless(bool is_there, const char *remedy)
{
	return is_there ? NULL : vyoma_need(strdup(remedy));
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool has_word(const char *list, const char *word, const char *separators)
{
	while (list && *list) {
		size_t len = strcspn(list, separators);

		if (len == strlen(word) && !strncmp(list, word, len))
			return true;
		list += len + !!list[len];
	}
	return false;
}

static bool file_has_word(const char *folder, const char *file, const char *word)
{
	__cleanup(freep) char *text = vyoma_read_line(folder, file);

	return has_word(text, word, " \t\n");
}

/* Each of these calls refuses INT_MIN as a count or as flags, and so does nothing. */
static char *probe_call(const struct feature *feature, const char *cgroup)
{
	const long bad = INT_MIN;

	return unless(syscall(feature->call, bad, bad, bad, bad) >= 0 ||
			      (errno != ENOSYS && errno != EPERM),
		      feature->remedy);
}

/* Wasmtime has the other cores drop what they had fetched of new code, which x86 does by itself. */
static char *probe_membarrier(const struct feature *feature, const char *cgroup)
{
#ifdef __aarch64__
	return probe_call(feature, cgroup);
#else
	return NULL;
#endif
}

static char *probe_proc(const struct feature *feature, const char *cgroup)
{
	return unless(exists("/proc/sys/kernel/random/boot_id"), feature->remedy);
}

bool vyoma_module_fits(int device)
{
	struct vyoma_version version = {};

	return !ioctl(device, VYOMA_IOC_VERSION, &version) && version.abi == VYOMA_ABI &&
	       version.revision >= VYOMA_REVISION;
}

static char *probe_module(const struct feature *feature, const char *cgroup)
{
	__cleanup(closep) int device = open("/dev/vyoma", O_RDWR | O_CLOEXEC);

	if (device >= 0)
		return unless(vyoma_module_fits(device), VYOMA_MODULE_MISFIT);
	if (exists("/sys/module/vyoma"))
		return unless(exists("/dev/vyoma"),
			      "mount devtmpfs on /dev, which takes CONFIG_DEVTMPFS");
	return unless(false,
		      exists("/proc/modules") ? feature->remedy : BUILD_WITH "CONFIG_MODULES");
}

static char *probe_cgroup2(const struct feature *feature, const char *cgroup)
{
	struct statfs fs;

	if (!statfs(VYOMA_CGROUP_TOP, &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
		return NULL;
	if (!file_has_word("/proc", "filesystems", "cgroup2"))
		return unless(false, BUILD_WITH "CONFIG_CGROUPS");
	return unless(false, feature->remedy);
}

/* A kernel that has filters gets as far as reading the program. */
static char *probe_seccomp(const struct feature *feature, const char *cgroup)
{
	return unless(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) && errno == EFAULT,
		      feature->remedy);
}

static char *probe_unix(const struct feature *feature, const char *cgroup)
{
	__cleanup(closep) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	return unless(fd >= 0 || (errno != EAFNOSUPPORT && errno != ENOSYS), feature->remedy);
}

/* Not by /proc/cgroups, which can leave out a controller that has no version 1. */
static bool is_disabled_at_boot(const char *controller)
{
	static const char option[] = "cgroup_disable=";
	__cleanup(freep) char *line = vyoma_read_line("/proc", "cmdline");
	char *rest = line;

	for (const char *word; (word = strsep(&rest, " "));)
		if (!strncmp(word, option, strlen(option)) &&
		    has_word(word + strlen(option), controller, ","))
			return true;
	return false;
}

/* Returns the number of the hierarchy that has it, which is 0 for version 2; or -1. */
static long hierarchy_of(const char *controller)
{
	__cleanup(freep) char *table = vyoma_read_line("/proc", "cgroups");
	__cleanup(freep) char *start = vyoma_format("\n%s\t", controller);
	const char *row = table ? strstr(table, start) : NULL;

	return row ? strtol(row + strlen(start), NULL, 10) : -1;
}

static char *probe_controller(const struct feature *feature, const char *cgroup)
{
	const char *name = feature->word;
	long hierarchy;

	if (file_has_word(cgroup, "cgroup.controllers", name))
		return NULL;
	hierarchy = hierarchy_of(name);
	if (hierarchy > 0)
		return vyoma_format("cgroup v1 holds the controller, so boot with cgroup_no_v1=%s",
				    name);
	if (!file_has_word(VYOMA_CGROUP_TOP, "cgroup.controllers", name)) {
		/* A Raspberry Pi has the option in its device tree, and one of its own to undo it. */
		if (is_disabled_at_boot(name))
			return vyoma_format(
				"boot without cgroup_disable=%s, or on a Raspberry Pi add cgroup_enable=%s to /boot/firmware/cmdline.txt",
				name, name);
		if (hierarchy < 0)
			return unless(false, feature->remedy);
	}
	return vyoma_format(
		"give %s the controller, with Delegate=%s, or +%s in cgroup.subtree_control above it",
		cgroup, name, name);
}

static bool any_cgroup_has(const char *cgroup, const char *file)
{
	__cleanup(freep) char *pattern = vyoma_format("%s/{,*/}%s", cgroup, file);
	glob_t found;
	bool any = !glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return any;
}

/* The controller can be built without its limit. The root cgroup has neither file. */
static char *probe_cpu(const struct feature *feature, const char *cgroup)
{
	return probe_controller(feature, cgroup) ?:
						   unless(any_cgroup_has(cgroup, "cpu.max") ||
								  !any_cgroup_has(cgroup, "cpu.weight"),
							  feature->remedy);
}

static char *probe_mount_ns(const struct feature *feature, const char *cgroup)
{
	return unless(!file_has_word("/proc/sys/user", "max_mnt_namespaces", "0"), feature->remedy);
}

static char *probe_ipc_ns(const struct feature *feature, const char *cgroup)
{
	if (!exists("/proc/self/ns/ipc"))
		return unless(false, feature->remedy);
	return unless(!file_has_word("/proc/sys/user", "max_ipc_namespaces", "0"),
		      "raise the sysctl user.max_ipc_namespaces");
}

/* Without the option the kernel still lists a tmpfs, for its own use. Only root can tell. */
static char *probe_tmpfs(const struct feature *feature, const char *cgroup)
{
	__cleanup(closep) int context = fsopen("tmpfs", FSOPEN_CLOEXEC);

	return unless(context < 0 ? errno != ENODEV :
				    !fsconfig(context, FSCONFIG_SET_STRING, "mode", "755", 0),
		      feature->remedy);
}

static char *probe_ptrace(const struct feature *feature, const char *cgroup)
{
	return unless(!file_has_word("/proc/sys/kernel/yama", "ptrace_scope", "3"),
		      feature->remedy);
}

static char *probe_landlock(const struct feature *feature, const char *cgroup)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (abi >= 0)
		return unless(abi >= LANDLOCK_ABI_PORTS,
			      "this kernel's knows no ports, so boot Linux 6.7 or newer");
	return unless(false, errno == EOPNOTSUPP ? "add landlock to the boot option lsm=" :
						   feature->remedy);
}

static char *probe_ptys(const struct feature *feature, const char *cgroup)
{
	return unless(file_has_word("/proc", "filesystems", "devpts"), feature->remedy);
}

static char *probe_usb(const struct feature *feature, const char *cgroup)
{
	return unless(exists("/sys/bus/usb"), feature->remedy);
}

static char *probe_evdev(const struct feature *feature, const char *cgroup)
{
	return unless(file_has_word("/proc/bus/input", "handlers", "Name=evdev"), feature->remedy);
}

#define FATAL VYOMA_SEVERITY_FATAL
#define DEGRADED VYOMA_SEVERITY_DEGRADED
#define NOTE VYOMA_SEVERITY_NOTE

#define CALL(word, call, remedy)                                                               \
	{                                                                                      \
		word, FATAL, "no app runs without " #call "()", remedy, probe_call, SYS_##call \
	}

static const struct feature features[VYOMA_FEATURE_COUNT] = {
	[VYOMA_FEATURE_PROC] = { "proc", FATAL, "no app runs without /proc/sys",
				 "mount /proc, which takes CONFIG_PROC_FS and CONFIG_PROC_SYSCTL",
				 probe_proc },
	[VYOMA_FEATURE_MODULE] = { "module", FATAL, "no app runs without /dev/vyoma",
				   "run 'modprobe vyoma'; building that takes CONFIG_NET and CONFIG_TRACEPOINTS",
				   probe_module },
	[VYOMA_FEATURE_CGROUP2] = { "cgroup2", FATAL,
				    "without cgroup v2, what an app starts would outlive it",
				    "mount cgroup2 on " VYOMA_CGROUP_TOP
				    ", or under systemd boot with systemd.unified_cgroup_hierarchy=1",
				    probe_cgroup2 },
	[VYOMA_FEATURE_SECCOMP] = { "seccomp", FATAL,
				    "without seccomp filters, apps would have no sandbox",
				    BUILD_WITH "CONFIG_SECCOMP and CONFIG_SECCOMP_FILTER",
				    probe_seccomp },
	[VYOMA_FEATURE_USERS] = { "users", FATAL, "without users, apps would run as root",
				  BUILD_WITH "CONFIG_MULTIUSER", probe_call, SYS_getgroups },
	[VYOMA_FEATURE_UNIX] = { "unix", FATAL, "no app runs without Unix sockets",
				 BUILD_WITH "CONFIG_UNIX", probe_unix },
	[VYOMA_FEATURE_EPOLL] = CALL("epoll", epoll_create1, BUILD_WITH "CONFIG_EPOLL"),
	[VYOMA_FEATURE_SIGNALFD] = CALL("signalfd", signalfd4, BUILD_WITH "CONFIG_SIGNALFD"),
	[VYOMA_FEATURE_EVENTFD] = CALL("eventfd", eventfd2, BUILD_WITH "CONFIG_EVENTFD"),
	[VYOMA_FEATURE_MEMFD] = CALL("memfd", memfd_create, BUILD_WITH "CONFIG_MEMFD_CREATE"),
	[VYOMA_FEATURE_LOCKS] = CALL("locks", flock, BUILD_WITH "CONFIG_FILE_LOCKING"),
	[VYOMA_FEATURE_PIDFD] = CALL("pidfd", pidfd_open, UNFILTER),
	[VYOMA_FEATURE_CLONE3] = CALL("clone3", clone3, UNFILTER),
	[VYOMA_FEATURE_MEMORY] = { "memory", DEGRADED,
				   "memory is not limited, except a WASI app's linear memory",
				   BUILD_WITH "CONFIG_MEMCG", probe_controller },
	[VYOMA_FEATURE_CPU] = { "cpu", DEGRADED, "cpu limits are not enforced",
				BUILD_WITH "CONFIG_CGROUP_SCHED and CONFIG_CFS_BANDWIDTH",
				probe_cpu },
	[VYOMA_FEATURE_INOTIFY] = { "inotify", DEGRADED,
				    "without inotify, new files and devices are seen seconds late, and logs cannot be followed",
				    BUILD_WITH "CONFIG_INOTIFY_USER", probe_call,
				    SYS_inotify_init1 },
	[VYOMA_FEATURE_MEMBARRIER] = { "membarrier", DEGRADED,
				       "on arm64, a WASI app does not start without membarrier()",
				       BUILD_WITH "CONFIG_MEMBARRIER", probe_membarrier,
				       SYS_membarrier },
	[VYOMA_FEATURE_MOUNT_NS] = { "mount-ns", DEGRADED,
				     "a native app does not start without a mount namespace",
				     "raise the sysctl user.max_mnt_namespaces", probe_mount_ns },
	[VYOMA_FEATURE_TMPFS] = { "tmpfs", DEGRADED, "a native app does not start without tmpfs",
				  BUILD_WITH "CONFIG_TMPFS", probe_tmpfs },
	[VYOMA_FEATURE_PTRACE] = { "ptrace", DEGRADED,
				   "a native app cannot listen or make a socket pair, since root may not reach into it",
				   "set the sysctl kernel.yama.ptrace_scope below 3, and reboot",
				   probe_ptrace },
	[VYOMA_FEATURE_LANDLOCK] = { "landlock", DEGRADED,
				     "network_port needs Landlock for a native app that lacks network = true",
				     BUILD_WITH "CONFIG_SECURITY_LANDLOCK", probe_landlock },
	[VYOMA_FEATURE_PIDS] = { "pids", NOTE,
				 "an app's tasks are limited by RLIMIT_NPROC, for lack of the pids controller",
				 BUILD_WITH "CONFIG_CGROUP_PIDS", probe_controller },
	[VYOMA_FEATURE_IPC_NS] = { "ipc-ns", NOTE,
				   "without IPC namespaces, a native app is refused System V IPC and message queues",
				   BUILD_WITH "CONFIG_SYSVIPC and CONFIG_IPC_NS", probe_ipc_ns },
	[VYOMA_FEATURE_TIMERFD] = { "timerfd", NOTE, "the link does not hear when the clock is set",
				    BUILD_WITH "CONFIG_TIMERFD", probe_call, SYS_timerfd_create },
	[VYOMA_FEATURE_PTYS] = { "ptys", NOTE, "a native app has no pseudo-terminals",
				 BUILD_WITH "CONFIG_UNIX98_PTYS", probe_ptys },
	[VYOMA_FEATURE_USB] = { "usb", NOTE, "no [[usb]] row finds its device",
				"load the USB controller's driver, which takes CONFIG_USB",
				probe_usb },
	[VYOMA_FEATURE_EVDEV] = { "evdev", NOTE, "no keyboard is read",
				  "run 'modprobe evdev', which takes CONFIG_INPUT_EVDEV",
				  probe_evdev },
};

const char *vyoma_feature_word(enum vyoma_feature feature)
{
	return features[feature].word;
}

enum vyoma_severity vyoma_feature_severity(enum vyoma_feature feature)
{
	return features[feature].severity;
}

int vyoma_feature_check(enum vyoma_feature feature, const char *cgroup)
{
	const struct feature *row = &features[feature];
	int saved = errno;
	__cleanup(freep) char *remedy = row->probe(row, cgroup);
	int err = remedy ? vyoma_fail(ENOSYS, "%s: %s", row->loss, remedy) : 0;

	errno = saved;
	return err;
}
