// SPDX-License-Identifier: MIT

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "run/base/run.h"
#include "run/sandbox/user.h"

#define FIRST_OPEN_PORT 1024

static bool has_low_port(const struct vyoma_spec *spec)
{
	for (size_t i = 0; i < spec->ports.count; i++)
		if (strtoul(spec->ports.items[i], NULL, 10) < FIRST_OPEN_PORT)
			return true;
	return false;
}

void user_enter(const struct vyoma_spec *spec, const gid_t *groups, size_t group_count)
{
	bool low_port = has_low_port(spec);
	uint32_t kept = low_port ? CAP_TO_MASK(CAP_NET_BIND_SERVICE) : 0;
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2] = { { kept, kept, kept } };

	/* Another instance has the same user, and must not get at our endpoint or our code. */
	if (prctl(PR_SET_KEEPCAPS, 1) || setgroups(group_count, groups) ||
	    setresgid(spec->uid, spec->uid, spec->uid) ||
	    setresuid(spec->uid, spec->uid, spec->uid) || prctl(PR_SET_DUMPABLE, 0) ||
	    syscall(SYS_capset, &header, caps) ||
	    (low_port && prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_BIND_SERVICE, 0, 0)) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		err(EXIT_RUNNER, "cannot become user %u", spec->uid);
}

void user_act_as(uid_t user)
{
	int on_parent_death;

	/* A change of ids clears that signal. */
	if (prctl(PR_GET_PDEATHSIG, &on_parent_death) || setegid(user) || seteuid(user) ||
	    prctl(PR_SET_PDEATHSIG, on_parent_death))
		err(EXIT_RUNNER, "cannot act as user %u", user);
}
