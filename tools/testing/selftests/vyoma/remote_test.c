// SPDX-License-Identifier: MIT
/* The module's part of the link: lines and calls to NAME@BOX, and from it. */

#include <linux/vyoma_link.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define ANSWER VYOMA_LINE_ANSWER
#define FAILED VYOMA_LINE_FAILED

#define REGISTER(...) \
	ioctl(open_device(), VYOMA_IOC_REGISTER, &(struct vyoma_register){ __VA_ARGS__ })

/* Returns the reason for a drop, 0 for none, or a negative errno. */
static int hand_in(int link, struct vyoma_inbound inbound, const char *text)
{
	inbound.text = (uintptr_t)text;
	inbound.len = strlen(text);
	return ioctl(link, VYOMA_IOC_INBOUND, &inbound) ? -errno : (int)inbound.dropped;
}

#define INBOUND(link, kind, sender, target, text, ...)                                            \
	hand_in(link,                                                                             \
		(struct vyoma_inbound){ sender, target, .step = VYOMA_LINK_##kind, __VA_ARGS__ }, \
		text)

static int link_app(void)
{
	return app_with(as_link(0));
}

static struct vyoma_outbound next_outbound(int link)
{
	const char *line = heard(link);
	struct vyoma_outbound outbound = {};

	must(*line && vyoma_outbound_parse(&outbound, line, strlen(line) - 1));
	return outbound;
}

TEST(a_line_leaves_the_box_only_for_a_listed_peer)
{
	int a = app_with(with_far_peer("a")), open = app("open"), link;

	say(a, "@far@box: before\n");
	EXPECT_EVENT("drop a to=far@box reason=not-running");
	link = link_app();
	say(a, "@Far@BOX: one\n@far@box:\n@far@other: no\n@near@box?1: no\n");
	say(open, "@far@box: no\n");
	EXPECT_STREQ("@a: L 0 far@box one\n@a: L 0 far@box \n", heard_all(link));
	EXPECT_STREQ(FAILED "1:denied\n", heard(a));
	EXPECT_EVENT("drop a to=far@other reason=denied");
	EXPECT_EVENT("drop open to=far@box reason=denied");

	say(app_flags("", VYOMA_APP_STDIO | VYOMA_APP_TOOL), "@any@where: tool\n");
	EXPECT_STREQ("any@where", next_outbound(link).to.text);
}

TEST(the_longest_line_leaves_whole)
{
	int a = app_with(with_far_peer("a")), link = link_app();

	say(a, "@far@box: %0*d\n", VYOMA_TEXT_MAX, 7);
	EXPECT_EQ(VYOMA_TEXT_MAX, next_outbound(link).len);
	say(a, "@%0*d@box: x\n@far@box: VYOMA_INPUT:x\n", VYOMA_NAME_MAX - 3, 0);
	EXPECT_EQ(1, status_of("a").dropped_out[VYOMA_DROP_TOO_LONG]);
	EXPECT_EQ(1, status_of("a").dropped_out[VYOMA_DROP_FORGED]);
	EXPECT_STREQ("", heard(link));
}

TEST(no_app_can_forge_what_the_link_reads)
{
	int a = app("a"), link = link_app();

	say(link, "@a: hello\n");
	heard(a);
	say(a, "@link: L 0 far@box x\n@reply: L 0 far@box x\n@broadcast: L 0 far@box x\n");
	say(a, "@link?1: C 0 far@box x\n");
	EXPECT_STREQ("", heard(link));
	EXPECT_STREQ("L 0 far@box x\n" FAILED "1:denied\n", heard_all(a));
}

TEST(an_ordinary_app_of_that_name_is_not_the_link)
{
	struct vyoma_register plain = { "link", .flags = VYOMA_APP_STDIO | VYOMA_APP_HOLD };
	int a = app_with(with_far_peer("a")), b = app("b"), fd;
	pid_t pid = idle_app(plain, &fd);

	say(a, "@far@box: private\n");
	say(b, "@link: one\n@link: L 0 far@box forged\n");
	EXPECT_STREQ("one\n", heard(fd));
	EXPECT_EQ(-EPERM, INBOUND(fd, LINE, "far@box", "a", "x"));
	kill_app(pid);

	pid = idle_app(as_link(VYOMA_APP_HOLD), &fd);
	EXPECT_STREQ("", heard(fd));
	plain.flags |= VYOMA_APP_HEIR;
	EXPECT_ERRNO(EADDRINUSE, ioctl(open_device(), VYOMA_IOC_REGISTER, &plain));
	say(a, "@far@box: private\n");
	kill_app(pid);
	EXPECT_STREQ("", heard(app("link")));
}

TEST(a_line_comes_in_only_for_an_exposed_app)
{
	int a = app("a"), b = app_flags("b", VYOMA_APP_STDIO | VYOMA_APP_SHOW_SENDER);
	int hidden = app("hidden"), asker = app_with(with_far_peer("asker")), link = link_app();

	EXPECT_EQ(0, INBOUND(link, LINE, "Far@Box", "a", "one"));
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "b", "two"));
	EXPECT_STREQ("one\n", heard(a));
	EXPECT_STREQ("@far@box: two\n", heard(b));

	EXPECT_EQ(VYOMA_DROP_DENIED, INBOUND(link, LINE, "far@box", "hidden", "x"));
	EXPECT_EQ(VYOMA_DROP_DENIED, INBOUND(link, REPLY, "far@box", "hidden", "x"));
	EXPECT_EQ(VYOMA_DROP_DENIED, INBOUND(link, LINE, "far@box", "asker", "x"));
	EXPECT_EQ(VYOMA_DROP_DENIED, INBOUND(link, LINE, "far@box", "supervisor", "list"));
	EXPECT_EQ(VYOMA_DROP_NOT_RUNNING, INBOUND(link, REPLY, "far@box", "broadcast", "x"));
	EXPECT_EQ(VYOMA_DROP_DENIED, INBOUND(link, REPLY, "far@box", "link", "x"));
	EXPECT_EQ(VYOMA_DROP_FORGED, INBOUND(link, LINE, "far@box", "a", " VYOMA_SYSTEM:x"));
	EXPECT_EQ(VYOMA_DROP_STRAY_CR, INBOUND(link, LINE, "far@box", "a", "x\ry"));
	EXPECT_EQ(0, INBOUND(link, REPLY, "far@box", "asker", "three"));
	EXPECT_STREQ("three\n", heard_all(asker));
	EXPECT_TRUE(!*heard(hidden) && !*heard(a) && !*heard(link));
	EXPECT_EVENT("drop link to=hidden reason=denied count=2");
	EXPECT_EQ(5, status_of("link").dropped_out[VYOMA_DROP_DENIED]);
}

TEST(a_reply_goes_back_to_its_box_with_no_grant)
{
	int a = app("a"), link = link_app();

	INBOUND(link, LINE, "one@box", "a", "1");
	INBOUND(link, LINE, "two@box", "a", "2");
	for (int i = 0; i < 2; i++)
		say(a, "@reply: to %s", heard(a));
	EXPECT_STREQ("@a: R 0 one@box to 1\n@a: R 0 two@box to 2\n", heard_all(link));
}

TEST(a_call_leaves_with_its_deadline_and_gets_one_outcome)
{
	int a = app_with(with_far_peer("a")), link = link_app();
	struct vyoma_outbound one, two;
	double left;

	say(a, "@supervisor: deadline 600000\n@far@box?x: one\n@far@box?y: two\n");
	one = next_outbound(link);
	two = next_outbound(link);
	left = (double)two.until_ms / 1000 - seconds();
	EXPECT_TRUE(two.step == VYOMA_LINK_CALL && left > 500 && left <= 600);
	EXPECT_TRUE(!strcmp(two.from.text, "a") && VYOMA_IS(two.text, two.len, "two"));

	EXPECT_EQ(-EINVAL, INBOUND(link, FAILURE, "far@box", "a", "no such word", .id = two.id));
	EXPECT_EQ(-ESRCH, INBOUND(link, FAILURE, "far@box", "b", "died", .id = two.id));
	EXPECT_EQ(0, INBOUND(link, FAILURE, "far@box", "a", "died", .id = two.id));
	say(link, "@a#%llu: answer\n", one.id);
	EXPECT_EQ(-ESRCH, INBOUND(link, FAILURE, "far@box", "a", "denied", .id = one.id));
	EXPECT_STREQ(FAILED "y:died\n" ANSWER "x:answer\n", heard_all(a));

	say(a, "@supervisor: deadline 1\n@far@box?z: withdrawn\n");
	EXPECT_STREQ(FAILED "z:timeout\n", awaited(a));
	EXPECT_STREQ("", heard(link));
}

TEST(the_link_reads_the_outcome_of_each_call_that_it_hands_in)
{
	int b = app_flags("b", VYOMA_APP_STDIO | VYOMA_APP_SHOW_SENDER), link = link_app(), a;
	pid_t pid = idle_app((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO }, &a);
	const char *line;

	EXPECT_EQ(0, INBOUND(link, CALL, "far@box", "a", "one", .id = ~0ULL, .deadline_ms = ~0U));
	EXPECT_STREQ("one\n", heard(a));
	say(a, "@reply: first\n");
	EXPECT_STREQ(ANSWER "18446744073709551615:first\n", heard(link));

	INBOUND(link, CALL, "far@box", "b", "two", .id = 2, .deadline_ms = 600000);
	line = heard(b);
	EXPECT_EQ(0, strncmp(line, "@far@box#", 9));
	EXPECT_EQ(1, usage_of("link").calls);
	say(b, "%s", line);
	EXPECT_STREQ(ANSWER "2:two\n", heard(link));

	INBOUND(link, CALL, "far@box", "hidden", "x", .id = 3, .deadline_ms = 600000);
	EXPECT_STREQ(FAILED "3:denied\n", heard(link));
	INBOUND(link, CALL, "far@box", "b", "x", .id = 4, .deadline_ms = 1);
	EXPECT_STREQ(FAILED "4:timeout\n", awaited(link));
	INBOUND(link, CALL, "far@box", "a", "x", .id = 5, .deadline_ms = 600000);
	heard(a);
	kill_app(pid);
	EXPECT_STREQ(FAILED "5:died\n", awaited(link));
	INBOUND(link, CALL, "far@box", "a", "x", .id = 6, .deadline_ms = 600000);
	EXPECT_STREQ(FAILED "6:not-running\n", heard(link));
	EXPECT_EQ(0, usage_of("link").calls);
}

TEST(a_full_inbox_holds_up_neither_the_link_nor_another_app)
{
	int a = small_app("a"), b = app("b"), link = link_app(), taken = 0;

	while (!INBOUND(link, LINE, "far@box", "a", "x"))
		ASSERT_LT(taken++, VYOMA_INBOX_MIN);
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "other@box", "a", "x"));
	EXPECT_EQ(-EAGAIN, INBOUND(link, CALL, "far@box", "a", "x", .deadline_ms = 1));
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "b", "free"));
	EXPECT_STREQ("free\n", heard(b));
	EXPECT_EQ(taken, count_of(heard_all(a), "x\n"));
	EXPECT_STREQ("", heard(link));
	EXPECT_NO_EVENT("drop");
}

TEST(senders_on_this_box_cannot_shut_out_a_line_from_another)
{
	static char longest[VYOMA_TEXT_MAX + 1];
	int a = small_app("a"), b = app("b"), link = link_app();

	memset(longest, 'x', VYOMA_TEXT_MAX);
	fill(b, "a");
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", longest));
	while (polls(a, POLLIN, 0))
		heard(a);

	/* One of their lines overfills the inbox, and the next waits to do the same. */
	set_blocking(b, false);
	say(b, "@a: %s\n", longest);
	say(b, "@a: %s\n", longest);
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", longest));
	EXPECT_NO_EVENT("drop");
}

TEST(a_far_line_gets_its_next_turn_only_when_the_first_waiting_line_is_in)
{
	int a = small_app("a"), b = app("b"), caller = app("caller"), link = link_app();

	fill(b, "a");
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", "first"));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "second"));

	set_blocking(caller, false);
	say(caller, "@supervisor: deadline 1\n@a?1: gives up in the queue\n");
	EXPECT_STREQ(FAILED "1:timeout\n", awaited(caller));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "second"));

	set_blocking(caller, false);
	say(caller, "@a: %0*d\n", VYOMA_INBOX_MIN, 0);
	while (!polls(b, POLLOUT, 0))
		heard(a);
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", "second"));
}

TEST(an_inbox_that_a_far_line_has_overfilled_still_has_room_for_own_lines)
{
	static char longest[VYOMA_TEXT_MAX + 1];
	int a = app("a"), b = app("b"), link = link_app();
	unsigned int used;

	memset(longest, 'x', VYOMA_TEXT_MAX);
	fill(b, "a");
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", longest));
	used = status_of("a").inbox_used;
	for (int i = 0; i < 10000; i++)
		say(a, "@supervisor: version\n");
	EXPECT_GE(status_of("a").inbox_used - used, 64 << 10);
}

TEST(a_backlog_from_another_box_takes_turns_with_a_sender_on_this_one)
{
	int a = app_with((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO | VYOMA_APP_HOLD,
						  .inbox = VYOMA_INBOX_MIN });
	int b = app("b"), link = link_app(), reads = 0;

	set_blocking(b, false);
	do {
		while (!INBOUND(link, LINE, "far@box", "a", "x"))
			;
		if (!reads)
			say(b, "@a: %0100d\n", 0);
		heard(a);
		ASSERT_LT(reads++, VYOMA_INBOX_MIN);
	} while (!polls(b, POLLOUT, 0));
}

TEST(a_line_stays_away_until_its_app_is_back)
{
	struct vyoma_register managed = { "a", .flags = VYOMA_APP_STDIO | VYOMA_APP_MANAGED };
	int link = link_app(), fd;
	pid_t pid;

	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "x"));
	EXPECT_EQ(0, INBOUND(link, CALL, "far@box", "a", "call", .deadline_ms = 600000));
	pid = idle_app(managed, &fd);
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box", "a", "line"));
	EXPECT_STREQ("call\nline\n", heard_all(fd));
	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_STOP));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "x"));
	kill_app(pid);
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "x"));
	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_ABANDON));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "a", "x"));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "b", "never started"));
	close(app("b"));
	EXPECT_EQ(-EAGAIN, INBOUND(link, LINE, "far@box", "b", "closed, but alive"));
}

TEST(a_reply_for_an_app_that_is_not_exposed_waits_only_while_that_is_coming_back)
{
	struct vyoma_register asker = with_far_peer("asker");
	int link = link_app(), fd;

	EXPECT_EQ(VYOMA_DROP_NOT_RUNNING, INBOUND(link, REPLY, "far@box", "asker", "x"));
	asker.flags |= VYOMA_APP_MANAGED;
	kill_app(idle_app(asker, &fd));
	EXPECT_EQ(-EAGAIN, INBOUND(link, REPLY, "far@box", "asker", "x"));
	ASSERT_EQ(0, CONTROL("asker", .op = VYOMA_CONTROL_ABANDON));
	EXPECT_EQ(VYOMA_DROP_NOT_RUNNING, INBOUND(link, REPLY, "far@box", "asker", "x"));
}

TEST(far_senders_are_bounded_and_forgotten)
{
	struct vyoma_inbound inbound = { .to = "a", .step = VYOMA_LINK_LINE };
	int a = app_with(
		(struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO, .inbox = 1 << 20 });
	int link = link_app();

	for (int i = 0; i <= VYOMA_REMOTES_MAX; i++) {
		sprintf(inbound.from, "far@box%d", i);
		ASSERT_EQ(i < VYOMA_REMOTES_MAX ? 0 : -EAGAIN, hand_in(link, inbound, "x"));
	}
	EXPECT_EQ(0, INBOUND(link, LINE, "far@box0", "a", "known"));
	EXPECT_EQ(VYOMA_REMOTES_MAX, count_of(heard_all(a), "x\n"));
	EXPECT_EQ(0, hand_in(link, inbound, "x"));
}

TEST(the_link_never_hears_what_it_has_published)
{
	const struct vyoma_grant *all =
		GRANTS({ "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_SUBSCRIBED });
	int a = app_granted((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO }, all);
	int link = app_granted(as_link(0), all);

	say(link, "@/office/x: down\n");
	say(a, "@/office/x: up\n");
	EXPECT_STREQ(VYOMA_LINE_TOPIC "office/x:up\n", heard_all(link));
	EXPECT_EQ(2, count_of(heard_all(a), "office/x"));
}

TEST(a_restart_of_the_link_loses_nothing_and_only_a_crash_repeats_kept_lines)
{
	const struct vyoma_grant *exports = GRANTS({ "#", VYOMA_GRANT_SUBSCRIBED });
	int a = app_granted(with_far_peer("a"),
			    GRANTS({ "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN }));
	int link;
	pid_t pid;

	say(a, "@/old: kept\n");
	pid = idle_app_granted(as_link(VYOMA_APP_HOLD), exports, &link);
	EXPECT_STREQ(VYOMA_LINE_TOPIC "old:kept\n", heard_all(link));
	say(a, "@far@box: 1\n@far@box: 2\n");
	EXPECT_EQ(2, count_of(heard(link), "far@box"));
	heard(link);
	kill_app(pid);

	pid = fork();
	if (!pid)
		_exit(!strstr(heard_all(app_granted(as_link(VYOMA_APP_HOLD), exports)),
			      "old:kept"));
	EXPECT_EQ(0, reap(pid));

	say(a, "@far@box: 3\n@/new: 4\n");
	link = app_granted(as_link(VYOMA_APP_HOLD), exports);
	EXPECT_STREQ("@a: L 0 far@box 3\n" VYOMA_LINE_TOPIC "new:4\n", heard_all(link));
}

TEST(every_field_is_checked)
{
	static char huge[VYOMA_TEXT_MAX + 2];
	struct vyoma_register reg = as_link(VYOMA_APP_HEIR);
	void *volatile bad = (void *)8;
	int link;

	EXPECT_ERRNO(EINVAL, ioctl(open_device(), VYOMA_IOC_REGISTER, &reg));
	EXPECT_ERRNO(EINVAL, REGISTER("other", .flags = as_link(0).flags));
	EXPECT_ERRNO(EINVAL, REGISTER("link", .flags = as_link(0).flags & ~VYOMA_APP_SHOW_SENDER));
	EXPECT_ERRNO(EINVAL, REGISTER(.flags = as_link(VYOMA_APP_TOOL).flags));
	EXPECT_ERRNO(EINVAL, REGISTER("far@box"));
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_RESERVE, .flags = as_link(0).flags));
	EXPECT_EQ(-EPERM, INBOUND(open_device(), LINE, "far@box", "a", "x"));

	link = link_app();
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "local", "a", "x"));
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "far@box\0x", "a", "x"));
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "far@box", "a@box", "x"));
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "far@box", "a", "x\r\ny"));
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "far@box", "a", "x", .id = 1));
	EXPECT_EQ(-EINVAL, INBOUND(link, LINE, "far@box", "a", "x", .dropped = 1));
	EXPECT_EQ(-EINVAL, INBOUND(link, CALL, "far@box", "a", "x"));
	EXPECT_EQ(-EINVAL, hand_in(link, (struct vyoma_inbound){ "far@box", "a" }, "x"));
	memset(huge, 'x', VYOMA_TEXT_MAX + 1);
	EXPECT_EQ(-EMSGSIZE, INBOUND(link, LINE, "far@box", "a", huge));
	EXPECT_ERRNO(EFAULT, ioctl(link, VYOMA_IOC_INBOUND, bad));
	EXPECT_ERRNO(EFAULT, ioctl(link, VYOMA_IOC_INBOUND,
				   &(struct vyoma_inbound){ "far@box", "a", 8, .len = 1,
							    .step = VYOMA_LINK_LINE }));
}

TEST_HARNESS_MAIN
