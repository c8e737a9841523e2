// SPDX-License-Identifier: MIT
/* An input is a manifest, a grant file and boot.toml, with a form feed between them. */

#include <strings.h>

#include "lib/config/boot.h"
#include "lib/config/broker_url.h"
#include "lib/config/manifest.h"
#include "lib/config/package.h"
#include "lib/config/patterns.h"
#include "target.h"

#define PACKAGE "acme/app"

static const char *const files[] = { "vyoma.toml", "grants/" PACKAGE ".toml", "boot.toml" };

/* The readers look at the files that these keys name, and must stay in our folder. */
static bool names_a_file(const char *key)
{
	static const char *const keys[] = { "manifest", "wasm", "exec",		 "ca",
					    "cert",	"key",	"password_file", "fleet_key" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (vyoma_same_word(key, keys[i]))
			return true;
	return false;
}

static bool leads_out(const struct vyoma_toml *node)
{
	for (size_t i = 0; i < node->count; i++)
		if (leads_out(&node->items[i]))
			return true;
	return node->type == VYOMA_TOML_STRING && names_a_file(node->key) &&
	       (node->text[0] == '/' || strstr(node->text, ".."));
}

static bool within(uint64_t value, uint64_t min, uint64_t max)
{
	return !value || (value >= min && value <= max);
}

static void check_name(const char *text)
{
	struct vyoma_name name;

	HOLDS(vyoma_name_parse(&name, text, strlen(text)) && !strcmp(name.text, text));
}

static void check_peer(const char *text)
{
	struct vyoma_name peer;

	HOLDS(vyoma_peer_parse(&peer, text, strlen(text)) && !strcmp(peer.text, text));
}

static void check_patterns(const struct vyoma_strings *list)
{
	struct vyoma_pattern pattern;

	HOLDS(list->count <= VYOMA_PATTERNS_MAX);
	for (size_t i = 0; i < list->count; i++) {
		const char *text = list->items[i];

		HOLDS(!vyoma_pattern_parse(&pattern, text, strlen(text)));
		HOLDS(!strcmp(pattern.text, text));
		HOLDS(!vyoma_strings_has(&(struct vyoma_strings){ list->items, i }, text));
	}
}

static void check_topics(const struct vyoma_spec *spec)
{
	check_patterns(&spec->publish);
	check_patterns(&spec->subscribe);
	check_patterns(&spec->retain);
	HOLDS(!spec->any_topic);
	HOLDS(spec->flags & VYOMA_APP_STDIO || !(spec->publish.count + spec->subscribe.count));
}

/* The kernel must take it, and a runner must get just what the daemon has. */
static void check_spec(const struct vyoma_spec *spec)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec copy = {};
	const char *prefix = spec->reply_prefix ?: "";

	check_name(spec->name.text);
	HOLDS(!vyoma_name_reserved(&spec->name));
	HOLDS(!(spec->flags & (VYOMA_APP_TOOL | VYOMA_APP_MANAGED | VYOMA_APP_HEIR)));
	HOLDS(spec->peers.count <= (spec->flags & VYOMA_APP_PEERS ? VYOMA_PEERS_MAX : 0));
	for (size_t i = 0; i < spec->peers.count; i++)
		check_peer(spec->peers.items[i]);
	check_topics(spec);
	for (size_t i = 0; i < spec->env.count; i++)
		HOLDS(strchr(spec->env.items[i], '=') && spec->env.items[i][0] != '=');
	HOLDS(within(spec->inbox, VYOMA_INBOX_MIN, VYOMA_INBOX_MAX));
	HOLDS(within(spec->memory, 1 << 20, INT64_MAX) && spec->rate <= VYOMA_RATE_MAX);
	HOLDS(spec->watchdog_secs <= VYOMA_WATCHDOG_MAX);
	for (size_t i = 0; i < spec->ports.count; i++)
		HOLDS(vyoma_spec_has_port(spec, strtoul(spec->ports.items[i], NULL, 10)));
	HOLDS(strlen(prefix) < VYOMA_PREFIX_SIZE && !strpbrk(prefix, "\r\n"));
	HOLDS(!spec->only_hosts || (spec->network && !spec->native));

	vyoma_spec_copy(&copy, spec);
	HOLDS(vyoma_spec_tag(&copy) == vyoma_spec_tag(spec));
	HOLDS(copy.flags == spec->flags && copy.memory == spec->memory);
	HOLDS(copy.args.count == spec->args.count && copy.dir_count == spec->dir_count);
	for (size_t i = 0; i < spec->args.count; i++)
		HOLDS(!strcmp(copy.args.items[i], spec->args.items[i]));
}

static bool is_subset(const struct vyoma_strings *part, const struct vyoma_strings *all)
{
	size_t found = 0;

	for (size_t i = 0; i < part->count; i++) {
		size_t j = 0;

		while (j < all->count && strcasecmp(part->items[i], all->items[j]) != 0)
			j++;
		found += j < all->count;
	}
	return found == part->count;
}

static bool is_covered(const struct vyoma_strings *part, const struct vyoma_strings *all)
{
	for (size_t i = 0; i < part->count; i++) {
		size_t j = 0;

		while (j < all->count && !vyoma_pattern_covers(all->items[j], part->items[i]))
			j++;
		if (j == all->count)
			return false;
	}
	return true;
}

static void check_no_more(const struct vyoma_spec *got, const struct vyoma_spec *limit)
{
	HOLDS(!(got->flags & ~limit->flags & (VYOMA_APP_STDIO | VYOMA_APP_SHELL)));
	HOLDS(got->filesystem <= limit->filesystem && got->network <= limit->network);
	HOLDS(got->handover <= limit->handover && is_subset(&got->ports, &limit->ports));
	if (limit->flags & VYOMA_APP_PEERS)
		HOLDS(got->flags & VYOMA_APP_PEERS && is_subset(&got->peers, &limit->peers));
	HOLDS(is_covered(&got->publish, &limit->publish));
	HOLDS(is_covered(&got->subscribe, &limit->subscribe));
	if (got->network && limit->only_hosts)
		HOLDS(got->only_hosts && is_subset(&got->hosts, &limit->hosts));
	HOLDS((got->memory ?: VYOMA_MEMORY_DEFAULT) <= (limit->memory ?: VYOMA_MEMORY_DEFAULT));
	HOLDS((got->inbox ?: VYOMA_INBOX_DEFAULT) <= (limit->inbox ?: VYOMA_INBOX_DEFAULT));
	HOLDS(!limit->rate || (got->rate && got->rate <= limit->rate));
	HOLDS(!limit->cpu_percent || (got->cpu_percent && got->cpu_percent <= limit->cpu_percent));
}

/* A package gets no more than it asks for, and no more than it is granted. */
static void check_narrowing(const struct vyoma_spec *asked, const struct vyoma_grants *grants)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings denied = {}, again = {};
	__cleanup(vyoma_spec_clear) struct vyoma_spec got = {};
	struct vyoma_spec allowed = grants->allowed;

	vyoma_spec_copy(&got, asked);
	vyoma_grants_apply(grants, &got, &denied);
	allowed.flags |= VYOMA_APP_PEERS;
	check_no_more(&got, &allowed);
	check_no_more(&got, asked);
	check_topics(&got);
	HOLDS(is_covered(&got.retain, &asked->retain));
	HOLDS(!grants->limits_retain || is_covered(&got.retain, &allowed.retain));
	for (size_t i = 0; i < denied.count; i++)
		HOLDS(is_printable(denied.items[i]));
	vyoma_grants_apply(grants, &got, &again);
	HOLDS(!again.count);
}

static bool check_manifest(struct vyoma_spec *spec, struct vyoma_spec *packaged)
{
	__cleanup(freep) char *notice = NULL, *other = NULL;
	bool sound = accepted(vyoma_manifest_load(spec, ".", &notice));

	if (sound) {
		HOLDS(spec->program && !access(spec->program, F_OK));
		HOLDS(!notice || is_printable(notice));
		HOLDS(!(spec->flags & VYOMA_APP_LINK));
		check_spec(spec);
	}
	if (sound && accepted(vyoma_manifest_load_packaged(packaged, ".", &other))) {
		HOLDS(!packaged->native && strchr(packaged->name.text, '/'));
		HOLDS(!strchr(packaged->version, '/') && packaged->version[0] != '.');
		HOLDS(vyoma_spec_tag(packaged) == vyoma_spec_tag(spec));
	} else {
		vyoma_spec_clear(packaged);
	}
	return sound;
}

static bool check_grant_file(const struct vyoma_spec *packaged)
{
	__cleanup(vyoma_grants_clear) struct vyoma_grants grants = {};
	struct vyoma_name name = { strlen(PACKAGE), PACKAGE };

	if (!accepted(vyoma_grants_load(&grants, ".", &name)))
		return false;
	if (packaged->program)
		check_narrowing(packaged, &grants);
	return true;
}

static bool is_same(const struct vyoma_strings *a, const struct vyoma_strings *b)
{
	return a->count == b->count && is_subset(a, b);
}

/* Only [link] makes a link. It can read its settings, and the kernel grants it just what they list. */
static void check_link(const struct vyoma_row *row)
{
	__cleanup(vyoma_link_settings_clear) struct vyoma_link_settings link = {};
	const struct vyoma_spec *spec = &row->spec;
	struct vyoma_name box;

	HOLDS(!row->manifest && !row->package.len && spec->args.count == 1);
	HOLDS(!vyoma_link_settings_parse(&link, spec->args.items[0]));
	HOLDS(vyoma_box_parse(&box, link.box, strlen(link.box)) && !strcmp(box.text, link.box));
	HOLDS(*link.host && is_printable(link.host) && !vyoma_broker_prefix_check(link.prefix));
	HOLDS(!link.cert == !link.key && (link.tls || !(link.ca || link.cert)));
	HOLDS(is_same(&link.export, &spec->subscribe) && is_same(&link.import, &spec->publish));
	HOLDS(is_same(&link.expose, &spec->peers) && !vyoma_strings_has(&link.expose, "link"));
	for (size_t i = 0; i < link.expose.count; i++)
		check_name(link.expose.items[i]);
}

/* No two rows have one name, and each comes after those that it waits for. */
static bool check_boot(const struct vyoma_spec *packaged)
{
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};

	if (!accepted(vyoma_boot_load(&boot, ".")))
		return false;
	for (size_t i = 0; i < boot.problems.count; i++)
		HOLDS(is_printable(boot.problems.items[i]));
	for (size_t i = 0; i < boot.row_count; i++) {
		const struct vyoma_row *row = boot.rows[i];

		check_spec(&row->spec);
		if (vyoma_row_is_link(row)) {
			HOLDS(!i);
			check_link(row);
		}
		HOLDS(!row->spec.program != !row->package.len);
		HOLDS(row->ready_ms >= 0 && row->stop_ms >= 0 && row->stop_ms <= INT32_MAX);
		if (row->package.len && packaged->program)
			check_narrowing(packaged, &row->grants);
		for (size_t j = i; j < boot.row_count; j++) {
			const char *later = vyoma_row_name(boot.rows[j]);

			HOLDS(j == i || row->match.pattern ||
			      strcmp(vyoma_row_name(row), later) != 0);
			HOLDS(!vyoma_strings_has(&row->after, later));
		}
	}
	return !boot.problems.count;
}

bool fuzz_one(const char *data, size_t len)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {}, packaged = {};
	const char *end = data + len;
	bool manifest, grant;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		__cleanup(vyoma_toml_clear) struct vyoma_toml root = {};
		const char *stop = memchr(data, '\f', end - data) ?: end;

		vyoma_toml_parse(&root, data, stop - data);
		if (leads_out(&root))
			return false;
		save(files[i], data, stop - data);
		data = stop + (stop < end);
	}
	manifest = check_manifest(&spec, &packaged);
	grant = check_grant_file(&packaged);
	return check_boot(&packaged) && manifest && grant;
}

#define PEM "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n"
#define SMALL "[app]\nname='" PACKAGE "'\nversion=1\nwasm='a'\n[capabilities]\nstdio=true\n"

void fuzz_start(void)
{
	HOLDS(!vyoma_make_folders("grants/acme", 0755));
	save("a", "", 0);
	save("pem", PEM, strlen(PEM));
	SEED("[app]\nname='pong'\nexec='a'\nargs=[1,\"\\u00e9\"]\nenv={A='b',C=2}\nready='notify'\n"
	     "description=[1.5e3,1979-05-27T07:32:00Z,\"\"\"é\n\"\"\"] # é\n"
	     "reply_prefix='R:'\nshow_sender=true\n[window]\n");
	SEED(SMALL "shell=true\npeers=['a','B']\nfilesystem=true\nnetwork=true\nhosts=['a.b']\n"
		   "network_port=80\nwatchdog_secs=5\nhandover=true\ngpio=true\n[limits]\n"
		   "memory='1.5G'\ncpu='50%'\nrate=10\ninbox='1M'\non_full='drop-oldest'\n\f"
		   "peers=['b']\nnetwork=true\nhosts=['A.b']\ncapabilities.shell=false\n"
		   "limits={memory='64M',cpu=0.25,rate=5}\n");
	SEED(SMALL "publish=['M_1/+/p','#']\nsubscribe=['a/+/#','+/b',7]\nretain=['m-1/#']\n\f"
		   "publish=['m-1/2/#']\nsubscribe=['+/b/c','a/+']\nretain=['+/+/p']\n\f"
		   "[[apps]]\npackage='" PACKAGE "'\nsubscribe=['a/#']\n");
	SEED(SMALL "\f\faudit=true\nlog_size='1M'\nkeyboard=false\nkeymap='de'\n"
		   "[[apps]]\nmanifest='.'\nname='a'\nafter=['b']\nrestart='never'\nhold=true\n"
		   "dirs=['x::/y',{host='z',guest='/z',read_only=true}]\nenv=['A=b']\nwhy=''\n"
		   "[[apps]]\nmanifest='.'\nname='b'\nstop_secs=0.5\nautostart=false\nfocus=true\n"
		   "[[apps]]\npackage='" PACKAGE
		   "'\npeers=['a']\ntrial_secs='1s'\nlimits.rate=1\n");
	SEED(SMALL
	     "peers=['a@B_1','c/d@e']\n\fpeers=['a@b-1']\n\f[[apps]]\nmanifest='.'\n"
	     "after=['link']\n[link]\nbox='P_7'\nbroker='mqtts://h.example:1/'\nca='pem'\n"
	     "cert='pem'\nkey='pem'\nuser='u'\npassword_file='pem'\nprefix='A/b'\n"
	     "export=['m/#']\nimport=['o/+','+/n']\nexpose=['a']\nspool='1M'\nfleet_key='pem'\n");
	SEED(SMALL "\f\flink={box='b',broker='mqtt://[2001:db8::7]:2',insecure=true}\n");
	SEED(SMALL "\f\f[[usb]]\nmanifest='.'\nid='0403:0x6001'\nname='m-{port}{serial}'\n"
		   "port='1-2.3'\nserial='x'\ninterface=0\nnode='tty'\nbaud=9600\nformat='7e2'\n"
		   "flow='rtscts'\neol='crlf'\n[[hardware]]\nmanifest='.'\npci_class=0x070002\n"
		   "mode='hex'\n[[hardware]]\npackage='a/b'\ndevice='/x'\ncustom_baud=1\n");
}
