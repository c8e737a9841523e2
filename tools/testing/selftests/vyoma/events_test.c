// SPDX-License-Identifier: MIT
/* The events file. */

#include <regex.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "helpers.h"

/* Makes 2 * @count events. */
static void churn(int count)
{
	pid_t pid = fork();

	if (pid) {
		must(!reap(pid));
		return;
	}
	for (int i = 0; i < count; i++) {
		char name[32];

		sprintf(name, "churn-%d-%d", getpid(), i);
		close(app(name));
	}
	_exit(0);
}

TEST(the_file_is_public_and_read_only)
{
	struct stat st;

	ASSERT_EQ(0, stat(EVENTS, &st));
	EXPECT_EQ(S_IFREG | 0444, st.st_mode);
}

TEST(it_holds_the_last_1024_in_order)
{
	long long seq = 0;
	int lines = 0;

	close(open_device());
	churn(700);
	for (const char *line = events(); *line; line = strchr(line, '\n') + 1, lines++) {
		ASSERT_TRUE(!seq || strtoll(line, NULL, 10) == seq + 1);
		seq = strtoll(line, NULL, 10);
	}
	EXPECT_GE(lines, 1024);
}

TEST(lines_stay_whole_while_it_is_written)
{
	static char text[1 << 20];
	regex_t form;

	ASSERT_EQ(0, regcomp(&form,
			     "^[0-9]+ [0-9]+\\.[0-9]{3} (spawn [^ ]+ pid=[0-9]+|death [^ ]+ how=.*|"
			     "(drop|stall) [^ ]+ to=.*)$",
			     REG_EXTENDED | REG_NOSUB));
	churn(600);
	for (int round = 0; round < 3; round++) {
		int fd = open(EVENTS, O_RDONLY);
		char *end = text, *rest = text;
		long long seq = 0;
		ssize_t len;

		while ((len = read(fd, end, 1 + below(8000))) > 0) {
			end += len;
			churn(5);
			events();
		}
		ASSERT_EQ(0, len);
		ASSERT_EQ('\n', end[-1]);
		end[-1] = '\0';
		for (char *line; (line = strsep(&rest, "\n")); seq = strtoll(line, NULL, 10)) {
			ASSERT_EQ(0, regexec(&form, line, 0, NULL, 0));
			ASSERT_GT(strtoll(line, NULL, 10), seq);
		}
		close(fd);
	}
}

TEST(a_reader_that_is_pushed_out_gets_an_error)
{
	int first = open(EVENTS, O_RDONLY);
	char byte;

	app("a");
	ASSERT_EQ(1, read(first, &byte, 1));
	ASSERT_EQ(0, seteuid(1000));
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(1, read(open(EVENTS, O_RDONLY), &byte, 1));
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(1, read(first, &byte, 1));
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(1, read(open(EVENTS, O_RDONLY), &byte, 1));
	EXPECT_ERRNO(ESTALE, read(first, &byte, 1));
}

TEST(drops_are_coalesced_and_show_no_text)
{
	int a = app("a");

	for (int i = 0; i < 1000; i++)
		say(a, "@nobody: secret\n");
	EXPECT_EVENT("drop a to=nobody reason=not-running count=1000\n");
	for (int i = 0; i < 1015; i++)
		say(a, "@n%d: secret\n", i);
	EXPECT_EVENT("drop a to=* reason=not-running count=1000\n");
	EXPECT_NO_EVENT("secret");
}

TEST(drops_never_push_a_death_out)
{
	close(open_device());
	churn(1);
	for (int i = 0; i < 200; i++) {
		char name[16];
		int fd;

		sprintf(name, "noisy-%d", i);
		fd = app(name);
		for (int target = 0; target < 10; target++)
			say(fd, "@n%d: x\n", target);
	}
	EXPECT_EVENT(" death churn-");
	EXPECT_EQ(256, count_of(events(), " drop "));
}

TEST(the_4096_names_that_died_last_are_remembered)
{
	struct vyoma_status status = {};
	int fd = open_device(), dead = 0;

	churn(4200);
	while (!ioctl(fd, VYOMA_IOC_STATUS, &status)) {
		dead += status.state == VYOMA_STATE_GONE;
		status = (struct vyoma_status){ .id = status.id };
	}
	EXPECT_EQ(4096, dead);
}

TEST(no_other_death_pushes_out_a_managed_name_or_a_held_inbox)
{
	int fd, sender = app("sender");

	kill_app(idle_app((struct vyoma_register){ "job", .flags = VYOMA_APP_MANAGED }, &fd));
	kill_app(idle_app((struct vyoma_register){ "gone", .flags = VYOMA_APP_MANAGED }, &fd));
	EXPECT_EQ(0, CONTROL("gone", .op = VYOMA_CONTROL_ABANDON));
	EXPECT_EQ(0, CONTROL("held", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	EXPECT_EQ(0, CONTROL("released", .op = VYOMA_CONTROL_RESERVE));
	EXPECT_EQ(0, CONTROL("released", .op = VYOMA_CONTROL_RELEASE));
	EXPECT_ERRNO(EBUSY, CONTROL("sender", .op = VYOMA_CONTROL_ABANDON));
	say(sender, "@held: kept\n");
	churn(4500);
	EXPECT_EQ(1, status_of("job").deaths);
	EXPECT_ERRNO(ESRCH, CONTROL("gone", .op = VYOMA_CONTROL_RELEASE));
	EXPECT_ERRNO(ESRCH, CONTROL("released", .op = VYOMA_CONTROL_RELEASE));
	EXPECT_STREQ("kept\n", heard(app("held")));
}

TEST(a_names_counts_outlive_its_instances)
{
	struct vyoma_register reg = { "a", .flags = VYOMA_APP_STDIO };
	int fd, sender = app("sender");
	struct vyoma_status status;

	/* The first drops its 50 lines, and the second leaves them to the third. */
	for (int i = 0; i < 2; i++, reg.flags |= VYOMA_APP_HOLD) {
		pid_t pid = idle_app(reg, &fd);

		for (int line = 0; line < 50; line++)
			say(sender, "@a: %d\n", line);
		say(fd, "@nobody: x\n");
		kill_app(pid);
		close(fd);
	}
	app("a");
	status = status_of("a");
	EXPECT_EQ(50, status.dropped_in[VYOMA_DROP_UNREAD]);
	EXPECT_EQ(2, status.dropped_out[VYOMA_DROP_NOT_RUNNING]);
	EXPECT_EQ(100, status.lines_in);
	EXPECT_EQ(2, status.lines_out);
}

TEST_HARNESS_MAIN
