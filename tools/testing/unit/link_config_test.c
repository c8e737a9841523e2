// SPDX-License-Identifier: MIT
/* [link] in boot.toml: the row that it makes, and what a wrong one costs. And NAME@BOX as a peer. */

#include <kselftest_harness.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/config/boot.h"
#include "lib/config/broker_url.h"
#include "lib/config/manifest.h"
#include "scratch.h"

#define APP "[[apps]]\nmanifest = '.'\n"
#define BOX "[link]\nbox = 'plant-7'\n"
#define LINK BOX "broker = 'mqtts://hub'\n"
#define FILES \
	"ca = 'ca.pem'\ncert = 'cert.pem'\nkey = 'key.pem'\nuser = 'u'\npassword_file = 'pw'\n"

static struct vyoma_boot boot;
static struct vyoma_link_settings settings;

FIXTURE(link)
{
	char path[sizeof(SCRATCH)];
};

FIXTURE_SETUP(link)
{
	ASSERT_EQ(0, scratch_enter(self->path) ?: mkdir("boot.d", 0700));
	save("vyoma.toml", "[app]\nname = 'a'\nwasm = 'vyoma.toml'\n");
	save("ca.pem", "-----BEGIN CERTIFICATE-----\r\n");
	save("cert.pem", "-----BEGIN CERTIFICATE-----\n");
	save("key.pem", "-----BEGIN EC PRIVATE KEY-----\n");
	save("locked.pem", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n");
	save("pw", "hush\n");
	save("blank", "\r\n");
}

FIXTURE_TEARDOWN(link)
{
	vyoma_remove_tree(self->path);
}

/* Returns the link's row, and leaves what the link is told in settings; or NULL. */
static const struct vyoma_row *load(const char *text)
{
	save("boot.toml", text);
	vyoma_boot_clear(&boot);
	vyoma_link_settings_clear(&settings);
	if (vyoma_boot_load(&boot, ".") || !boot.row_count || !vyoma_row_is_link(boot.rows[0]) ||
	    vyoma_link_settings_parse(&settings, boot.rows[0]->spec.args.items[0]))
		return NULL;
	return boot.rows[0];
}

static const char *problem(void)
{
	return boot.problems.count == 1 ? boot.problems.items[0] : "not just one problem";
}

static bool problem_has(const char *part)
{
	if (!strstr(problem(), part))
		fprintf(stderr, "# expected '%s' in '%s'\n", part, problem());
	return strstr(problem(), part);
}

TEST_F(link, two_keys_are_enough)
{
	const struct vyoma_row *row = load(APP "after = ['link']\n" LINK);

	ASSERT_NE(NULL, row);
	EXPECT_EQ(2, boot.row_count);
	EXPECT_EQ(0, boot.problems.count);
	EXPECT_STREQ("link", row->spec.name.text);
	EXPECT_EQ(VYOMA_RESTART_ALWAYS, row->restart);
	EXPECT_TRUE(row->spec.flags & VYOMA_APP_HOLD && row->spec.flags & VYOMA_APP_PEERS);
	EXPECT_FALSE(row->spec.any_topic || row->spec.flags & VYOMA_APP_SHELL);
	EXPECT_EQ(0, row->spec.peers.count + row->spec.publish.count + row->spec.subscribe.count);
	EXPECT_STREQ("vyoma", settings.prefix);
	EXPECT_EQ(64 << 20, settings.spool);
	EXPECT_FALSE(settings.fleet || settings.ca || settings.cert || settings.user);
}

TEST_F(link, every_key_is_folded_and_passed_on)
{
	const struct vyoma_row *row = load(
		APP "[Link]\nimport = ['Office/Orders/#', '+/news']\nBox = 'Plant_7'\n"
		    "broker = 'MQTTS://Hub.Example.org:1/'\nprefix = 'Acme/v1.0'\n" FILES
		    "export = ['Meter/#', 'meter/#']\nexpose = ['Alarm', 'alarm', 'acme/door']\n"
		    "spool = '1.5 MiB'\nfleet-key = 'pw'\n");

	ASSERT_NE(NULL, row);
	EXPECT_EQ(0, boot.problems.count);
	EXPECT_STREQ("plant-7", settings.box);
	EXPECT_STREQ("hub.example.org", settings.host);
	EXPECT_STREQ("Acme/v1.0", settings.prefix);
	EXPECT_EQ(3 << 19, settings.spool);
	EXPECT_TRUE(settings.fleet && row->fleet_key[0] == '/');
	EXPECT_STREQ("/secrets/key", settings.key);
	EXPECT_EQ(4, row->spec.secrets.count);
	ASSERT_EQ(1, row->spec.subscribe.count);
	EXPECT_STREQ("meter/#", row->spec.subscribe.items[0]);
	ASSERT_EQ(2, row->spec.publish.count);
	EXPECT_STREQ("office/orders/#", settings.import.items[0]);
	ASSERT_EQ(2, row->spec.peers.count);
	EXPECT_STREQ("acme/door", settings.expose.items[1]);
	/* The authority may be the system's, which other apps need too. */
	ASSERT_EQ(2, boot.secrets.count);
	EXPECT_STREQ("key.pem", basename(boot.secrets.items[0]));
	EXPECT_STREQ("pw", basename(boot.secrets.items[1]));
}

TEST_F(link, a_url_gives_host_port_and_tls)
{
	static const struct {
		const char *url, *host;
		int port;
		bool tls, loopback;
	} cases[] = {
		{ "mqtts://hub", "hub", 8883, true },
		{ "mqtt://hub.example.org.:65535", "hub.example.org.", 65535 },
		{ "mqtts://[2001:DB8::7]", "2001:db8::7", 8883, true },
		{ "mqtt://[0:0::1]:2/", "0:0::1", 2, false, true },
		{ "mqtt://127.8.9.1", "127.8.9.1", 1883, false, true },
		{ "mqtt://LocalHost", "localhost", 1883, false, true },
		{ "mqtt://127.0.0.1.example.org", "127.0.0.1.example.org", 1883 },
		{ "mqtt://localhost.example.org", "localhost.example.org", 1883 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, vyoma_broker_url_parse(&settings, cases[i].url));
		EXPECT_STREQ(cases[i].host, settings.host);
		EXPECT_EQ(cases[i].port, settings.port);
		EXPECT_EQ(cases[i].tls, settings.tls);
		EXPECT_EQ(cases[i].loopback, vyoma_host_is_loopback(settings.host));
	}
	EXPECT_NE(NULL, load(BOX "broker = 'mqtt://[::1]'\n"));
	EXPECT_NE(NULL, load(BOX "broker = 'mqtt://hub'\ninsecure = true\n"));
}

TEST_F(link, a_damaged_url_is_refused_or_sound)
{
	static const char *const urls[] = { "mqtts://hub.example.org:8883/", "mqtt://[::1]:1883" };
	static const char bytes[] = "a0.:/[]@%- \n\033\xff";

	for (int round = 0; round < 20000; round++) {
		__cleanup(freep) char *url = strdup(urls[below(2)]);
		size_t len = strlen(url);

		for (unsigned int changes = 1 + below(3); changes; changes--)
			url[below(len)] = PICK(bytes); /* or their NUL */
		if (vyoma_broker_url_parse(&settings, url)) {
			ASSERT_TRUE(is_safe(vyoma_error()));
			continue;
		}
		ASSERT_TRUE(settings.port && *settings.host && strstr(url, settings.host));
		ASSERT_EQ(NULL, strpbrk(settings.host, "/[]@% \n\033\xff"));
	}
}

TEST_F(link, a_wrong_key_is_named_and_costs_only_the_link)
{
	static const char *const cases[][2] = {
		{ "[link]\nbroker = 'mqtts://hub'\n", ":1: [link] does not name this box" },
		{ BOX, ":1: [link] has no broker" },
		{ "[link]\nbox = 'plant.7'\n", ":2: 'plant.7' is not a box's name" },
		{ "[link]\nbox = 'a/b'\n", "is not a box's name" },
		{ "[link]\nbox = ''\n", "is not a box's name" },
		{ "[[link]]\nbox = 'a'\n", "in single brackets" },
		{ "link = true\n", "in single brackets" },
		{ BOX "broker = 'hub:8883'\n", ":3: the broker's URL must begin with mqtts://" },
		{ BOX "broker = 'wss://hub'\n", "must begin with" },
		{ BOX "broker = 'mqtts://'\n", "has no host" },
		{ BOX "broker = 'mqtts://hub '\n", "has no legal host" },
		{ BOX "broker = 'mqtts://010.0.0.1'\n", "has no legal address" },
		{ BOX "broker = 'mqtts://::1'\n", "in brackets" },
		{ BOX "broker = 'mqtts://[::1'\n", "no legal IPv6" },
		{ BOX "broker = 'mqtts://hub:0'\n", "no legal port" },
		{ BOX "broker = 'mqtts://hub:65536'\n", "no legal port" },
		{ BOX "broker = 'mqtts://hub/acme'\n", "has a path" },
		{ BOX "broker = 'mqtts://u:hush/@hub'\n", "has a login" },
		{ BOX "broker = 'mqtt://hub'\n", "or add insecure = true" },
		{ BOX "broker = 'mqtt://localhost'\nca = 'ca.pem'\n", "are for TLS" },
		{ LINK "insecure = true\n", ":4: insecure only allows mqtt://" },
		{ LINK "cert = 'cert.pem'\n", "cert needs its private key" },
		{ LINK "key = 'key.pem'\n", "key needs its certificate" },
		{ LINK "password_file = 'pw'\n", "needs a login" },
		{ LINK "password = 'hush'\n", "give password_file" },
		{ LINK "user = ''\n", "user must be" },
		{ LINK "prefix = 'a/#'\n", "the prefix must be" },
		{ LINK "prefix = 'a/'\n", "the prefix must be" },
		{ LINK "prefix = '$SYS'\n", "the prefix must be" },
		{ LINK "export = ['a/#/b']\n", "is not a pattern" },
		{ LINK "import = 'a/b'\n", ":4: import must be a list" },
		{ LINK "import = ['orders']\n", "is not BOX/TOPIC" },
		{ LINK "import = ['PLANT_7/#']\n", "this box's own name" },
		{ LINK "expose = ['link']\n", "the link itself" },
		{ LINK "expose = ['supervisor']\n", "reserved" },
		{ LINK "expose = ['a@b']\n", "no @BOX" },
		{ LINK "spool = 64\n", "spool must be from" },
		{ LINK "exports = []\n", "did you mean 'export'" },
		{ LINK "audit = true\n", "move it above [link]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__cleanup(freep) char *text =
			vyoma_format("%s" APP "after = ['link']\n", cases[i][0]);

		EXPECT_EQ(NULL, load(text));
		EXPECT_TRUE(problem_has(cases[i][1]));
		EXPECT_EQ(NULL, strstr(problem(), "hush"));
		EXPECT_EQ(1, boot.row_count);
	}
}

TEST_F(link, lists_too_long_for_a_command_line_are_refused)
{
	__cleanup(freep) char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	fputs(LINK "export = [", out);
	for (int i = 0; i < VYOMA_PATTERNS_MAX; i++)
		fprintf(out, "'%0128d',\n", i);
	fputs("]\n", out);
	fclose(out);
	EXPECT_EQ(NULL, load(text));
	EXPECT_TRUE(problem_has("take over 128 KiB"));
}

TEST_F(link, it_still_spools_while_a_file_is_of_no_use)
{
	static const char *const cases[][2] = {
		{ LINK "ca = 'gone'\n", ":4: the link's ca: cannot open" },
		{ LINK "ca = 'boot.d'\n", "is not an ordinary file" },
		{ LINK "ca = 'key.pem'\n", "has no certificate in PEM" },
		{ LINK "cert = 'cert.pem'\nkey = 'cert.pem'\n", "has no private key" },
		{ LINK "cert = 'cert.pem'\nkey = 'locked.pem'\n", "has a passphrase" },
		{ LINK "user = 'u'\npassword_file = 'blank'\n", "is empty" },
		{ LINK "fleet_key = 'gone'\n", "the link's fleet_key" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_NE(NULL, load(cases[i][0]));
		EXPECT_TRUE(problem_has(cases[i][1]));
		/* It must not come to trust the system's authorities instead. */
		EXPECT_EQ(i < 3, !!settings.ca);
	}
}

TEST_F(link, the_tag_follows_what_its_files_hold)
{
	uint32_t tag = vyoma_spec_tag(&load(LINK FILES)->spec);

	save("cert.pem", "-----BEGIN CERTIFICATE-----\n");
	EXPECT_EQ(tag, vyoma_spec_tag(&load(LINK FILES)->spec));
	save("cert.pem", "-----BEGIN CERTIFICATE-----\nrenewed\n");
	EXPECT_NE(tag, vyoma_spec_tag(&load(LINK FILES)->spec));
}

TEST_F(link, an_app_called_link_is_an_ordinary_app)
{
	save("boot.d/a.toml", APP "name = 'link'\n");
	EXPECT_EQ(NULL, load(""));
	EXPECT_EQ(1, boot.row_count);
	EXPECT_EQ(0, boot.problems.count);
	EXPECT_EQ(NULL, load(LINK));
	EXPECT_EQ(1, boot.row_count);
	EXPECT_TRUE(problem_has("boot.d/a.toml:1 has: rename that app"));
	save("boot.d/a.toml", APP LINK);
	EXPECT_EQ(NULL, load(""));
	EXPECT_EQ(1, boot.row_count);
	EXPECT_TRUE(problem_has("move it to boot.toml"));
}

TEST_F(link, a_peer_may_be_on_another_box)
{
	__cleanup(freep) char *longest = vyoma_format("%064d@%063d", 1, 2);
	__cleanup(freep) char *too_long = vyoma_format("1%s", longest);
	struct vyoma_name peer;

	ASSERT_EQ(0, vyoma_parse_peer(&peer, "Acme/Alarm@Plant_8"));
	EXPECT_STREQ("acme/alarm@plant-8", peer.text);
	EXPECT_EQ(0, vyoma_parse_peer(&peer, longest));
	EXPECT_SAYS("too long for NAME@BOX", vyoma_parse_peer(&peer, too_long));
	EXPECT_SAYS("write NAME, or NAME@BOX", vyoma_parse_peer(&peer, "@alarm"));
	EXPECT_SAYS("write NAME, or NAME@BOX", vyoma_parse_peer(&peer, "alarm@"));
	EXPECT_SAYS("'b@c' is not a box's name", vyoma_parse_peer(&peer, "a@b@c"));
	EXPECT_SAYS("'*' is not a box's name", vyoma_parse_peer(&peer, "a@*"));
	EXPECT_SAYS("reserved", vyoma_parse_peer(&peer, "supervisor@b"));
	EXPECT_SAYS("is not a name", vyoma_parse_app_name(&peer, "a@b"));
}

TEST_F(link, a_package_reaches_only_the_boxes_that_its_grant_names)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings denied = {};
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
	__cleanup(freep) char *notice = NULL;

	save("vyoma.toml", "[app]\nname = 'a/b'\nwasm = 'pw'\n[capabilities]\nstdio = true\n"
			   "peers = ['alarm@plant-8', 'alarm@plant-9', 'door@plant-8']\n");
	ASSERT_EQ(0, vyoma_manifest_load(&spec, ".", &notice));
	load("[[apps]]\npackage = 'a/b'\npeers = ['alarm', 'door', 'Alarm@Plant_9']\n");
	ASSERT_EQ(1, boot.row_count);
	vyoma_grants_apply(&boot.rows[0]->grants, &spec, &denied);
	ASSERT_EQ(1, spec.peers.count);
	EXPECT_STREQ("alarm@plant-9", spec.peers.items[0]);
	EXPECT_EQ(2, denied.count);
}

TEST_HARNESS_MAIN
