// SPDX-License-Identifier: MIT
/* What a package gets of what it asks for. */

#include <kselftest_harness.h>

#include "lib/config/grants.h"
#include "lib/config/manifest.h"
#include "site.h"

#define GRANT "grants/acme/counter.toml"
#define HEAD "[app]\nname = \"acme/counter\"\nwasm = \"vyoma.toml\"\n"
#define PLAIN "[capabilities]\nstdio = true\n"
#define ALL                                                                            \
	"shell = true\npeers = [\"db\", \"log\"]\nfilesystem = true\nnetwork = true\n" \
	"hosts = [\"a.org\", \"b.org\"]\nnetwork_port = 80\nwatchdog_secs = 9\n"       \
	"handover = true\n[limits]\nmemory = \"1G\"\ninbox = \"1M\"\nrate = 50\ncpu = \"80%\"\n"

static const struct vyoma_name name = { 12, "acme/counter" };

static int request(struct vyoma_spec *spec, const char *manifest)
{
	char *notice;

	*spec = (struct vyoma_spec){};
	save("vyoma.toml", manifest);
	return vyoma_manifest_load(spec, ".", &notice) ?: notice ? -EINVAL : 0;
}

/* Returns what was denied, joined by '|'; or the error. */
static const char *narrow(struct vyoma_spec *spec, const char *manifest, const char *grant)
{
	__cleanup(vyoma_grants_clear) struct vyoma_grants grants = {};
	struct vyoma_strings denied = {};
	const char *all = "";

	if (grant)
		save(GRANT, grant);
	if (request(spec, manifest) || vyoma_grants_load(&grants, ".", &name))
		return vyoma_error();
	vyoma_grants_apply(&grants, spec, &denied);
	for (size_t i = 0; i < denied.count; i++)
		all = vyoma_format("%s%s%s", all, i ? "|" : "", denied.items[i]);
	return all;
}

TEST_F(site, with_no_grant_it_can_only_reply)
{
	struct vyoma_spec spec;

	EXPECT_STREQ(
		"shell|peers: db|peers: log|filesystem|network|network_port: 80|memory: 1G, given 512M|inbox: 1M, given 256K",
		narrow(&spec, HEAD PLAIN ALL, NULL));
	EXPECT_EQ(VYOMA_APP_STDIO | VYOMA_APP_PEERS, spec.flags);
	EXPECT_FALSE(spec.peers.count || spec.filesystem || spec.network || spec.hosts.count ||
		     spec.ports.count);
	EXPECT_TRUE(spec.memory == 512 << 20 && spec.inbox == 256 << 10);
	EXPECT_TRUE(spec.handover && spec.watchdog_secs == 9 && spec.rate == 50);
	EXPECT_STREQ("peers: any, given none", narrow(&spec, HEAD PLAIN, NULL));
	EXPECT_EQ(VYOMA_APP_STDIO | VYOMA_APP_PEERS, spec.flags);
}

TEST_F(site, a_grant_gives_only_what_is_asked)
{
	struct vyoma_spec spec, whole;

	ASSERT_EQ(0, request(&whole, HEAD PLAIN ALL));
	EXPECT_STREQ("", narrow(&spec, HEAD PLAIN ALL, ALL));
	EXPECT_STREQ(vyoma_spec_write(&whole), vyoma_spec_write(&spec));
	EXPECT_STREQ("", narrow(&spec, HEAD PLAIN ALL, PLAIN ALL));
	EXPECT_STREQ("", narrow(&spec, HEAD, ALL));
	EXPECT_EQ(VYOMA_APP_PEERS, spec.flags);
	EXPECT_FALSE(spec.peers.count || spec.filesystem || spec.network || spec.ports.count ||
		     spec.handover || spec.memory || spec.inbox);
}

TEST_F(site, lists_meet_and_limits_are_ceilings)
{
	static const char less[] =
		"peers = [\"DB\", \"x\"]\nnetwork = true\nhosts = [\"B.org\"]\nnetwork_port = 81\n"
		"handover = false\nwatchdog_secs = 3\n"
		"[limits]\nmemory = \"64M\"\ninbox = \"8K\"\nrate = 7\ncpu = 0.5\n";
	struct vyoma_spec spec;

	EXPECT_STREQ(
		"shell|peers: log|filesystem|hosts: a.org|network_port: 80|watchdog_secs: 9, given 3|handover|memory: 1G, given 64M|cpu: 80%, given 50%|rate: 50, given 7|inbox: 1M, given 8K",
		narrow(&spec, HEAD PLAIN ALL, less));
	ASSERT_TRUE(spec.peers.count == 1 && spec.hosts.count == 1 && spec.only_hosts);
	EXPECT_STREQ("db", spec.peers.items[0]);
	EXPECT_STREQ("b.org", spec.hosts.items[0]);

	EXPECT_STREQ("peers: any, given those listed|hosts: any, given those listed",
		     narrow(&spec, HEAD PLAIN "network = true\n", less));
	EXPECT_TRUE(spec.peers.count == 2 && spec.hosts.count == 1 && spec.only_hosts);
	EXPECT_TRUE(spec.memory == 64 << 20 && spec.inbox == 8 << 10 && spec.rate == 7 &&
		    spec.cpu_percent == 50 && spec.watchdog_secs == 3);
	EXPECT_STREQ("stdio", narrow(&spec, HEAD PLAIN, "stdio = false"));
	EXPECT_STREQ("hosts: \\x1b", narrow(&spec,
					    HEAD "[capabilities]\nnetwork = true\n"
						 "hosts = [\"\\u001b\"]",
					    less));
}

/* Returns @head and a list of 250,000 hosts, numbered from @first, to be freed. */
static char *with_hosts(const char *head, char letter, int first)
{
	char *text;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	fprintf(out, "%snetwork = true\nhosts = [", head);
	for (int i = 0; i < 250000; i++)
		fprintf(out, "'%c%d',", letter, first + i);
	fputs("]", out);
	fclose(out);
	return text;
}

/* So long that a quadratic cost would run into the harness's timeout. */
TEST_F(site, huge_lists_of_hosts_meet)
{
	struct vyoma_spec spec;

	ASSERT_STREQ("hosts: h0", narrow(&spec, with_hosts(HEAD "[capabilities]\n", 'h', 0),
					 with_hosts("", 'H', 1)));
	EXPECT_EQ(249999, spec.hosts.count);
}

TEST_F(site, a_wrong_grant_says_where)
{
	static const char *const cases[][2] = {
		{ "\nnetwrok = true", ":2: unknown key 'netwrok': did you mean 'network'?" },
		{ "memory = \"1G\"", ":1: 'memory' does not belong here: put it under [limits]" },
		{ "shell = true\n[capabilities]\nshell = false", ":1: shell is given twice" },
		{ "hosts = [\"a.org\"]", ":1: hosts only narrows the network" },
		{ "[limits]\non_full = \"wait\"", ":2: on_full is no ceiling" },
	};
	struct vyoma_spec spec;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NE(NULL, strstr(narrow(&spec, HEAD, cases[i][0]), cases[i][1]));
}

TEST_F(site, a_row_can_hold_the_grant)
{
	struct vyoma_grants grants = {};
	struct vyoma_config config;

	save("row.toml", "package = \"acme/counter\"\nNetwork-Port = 80\nhold = true\n"
			 "capabilities = { shell = true }\nlimits = { memory = \"2G\" }\n");
	ASSERT_EQ(0, vyoma_config_load(&config, "row.toml"));
	ASSERT_EQ(0, vyoma_grants_read(&grants, &config, &config.root));
	EXPECT_TRUE(vyoma_spec_has_port(&grants.allowed, 80) &&
		    grants.allowed.flags & VYOMA_APP_SHELL);
	EXPECT_EQ(UINT64_C(2) << 30, grants.allowed.memory);
	EXPECT_TRUE(vyoma_grants_is_key("Network-Port") && vyoma_grants_is_key("capabilities"));
	EXPECT_FALSE(vyoma_grants_is_key("hold") || vyoma_grants_is_key("limits"));
}

TEST_F(site, the_tag_takes_handover_but_no_version)
{
	struct vyoma_spec plain, other, copy = {};

	ASSERT_EQ(0, request(&plain, HEAD));
	ASSERT_EQ(0, request(&other, HEAD "version = \"any thing\""));
	EXPECT_STREQ("any thing", other.version);
	EXPECT_EQ(vyoma_spec_tag(&plain), vyoma_spec_tag(&other));
	EXPECT_EQ(0, request(&other, HEAD "version = [1.5]"));
	ASSERT_EQ(0, request(&other, HEAD "[capabilities]\nhandover = true"));
	ASSERT_EQ(0, vyoma_spec_read(&copy, vyoma_spec_write(&other)));
	EXPECT_TRUE(copy.handover);
}

TEST_F(site, damage_never_gives_more_than_was_asked)
{
	const struct vyoma_blob good = { ALL, strlen(ALL) };
	int refused = 0;

	for (int round = 0; round < 2000; round++) {
		__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
		const char *said;

		save_damaged(GRANT, &good);
		said = narrow(&spec, HEAD PLAIN "peers = [\"db\"]\n", NULL);
		refused += !!strstr(said, GRANT ":");
		ASSERT_TRUE(strstr(said, GRANT ":") ? is_safe(said) :
						      !*said || !strcmp(said, "peers: db"));
		ASSERT_EQ(VYOMA_APP_STDIO | VYOMA_APP_PEERS, spec.flags);
		ASSERT_FALSE(spec.network || spec.filesystem || spec.ports.count ||
			     spec.peers.count > 1 || spec.memory > VYOMA_MEMORY_DEFAULT);
	}
	EXPECT_TRUE(refused > 1000 && refused < 1990);
}

TEST_HARNESS_MAIN
