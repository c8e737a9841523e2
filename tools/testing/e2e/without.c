// SPDX-License-Identifier: MIT
/*
 * without CALL COMMAND...: runs COMMAND where that system call fails with ENOSYS, as it does on a
 * kernel that was built without it.
 */

#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3)
		errx(2, "usage: without CALL COMMAND...");
	if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(argv[1]),
			     0) ||
	    seccomp_load(filter))
		errx(2, "cannot withhold %s", argv[1]);
	execvp(argv[2], argv + 2);
	err(2, "cannot run %s", argv[2]);
}
