// SPDX-License-Identifier: MIT
/* vyomactl: the table of commands, and their command line. */

#include <getopt.h>
#include <limits.h>
#include <strings.h>

#include "ctl/commands/attach.h"
#include "ctl/commands/check.h"
#include "ctl/commands/daemon.h"
#include "ctl/commands/devices.h"
#include "ctl/commands/events.h"
#include "ctl/commands/fleet.h"
#include "ctl/commands/graph.h"
#include "ctl/commands/life.h"
#include "ctl/commands/logs.h"
#include "ctl/commands/metrics.h"
#include "ctl/commands/monitor.h"
#include "ctl/commands/pack.h"
#include "ctl/commands/packages.h"
#include "ctl/commands/status.h"
#include "ctl/commands/talk.h"
#include "ctl/commands/topics.h"
#include "ctl/top/top.h"
#include "ctl/view/when.h"
#include "lib/base/text.h"

#define ANY INT_MAX

static const struct command {
	const char *word;
	int (*run)(const struct request *req);
	const char *args;
	int min_args, max_args;
	unsigned int options;
	int timeout_secs; /* the default; 0 for none */
	const char *summary;
	const char *example;
} commands[] = {
	{ "list", ctl_list, "", 0, 0, OPT_JSON, 0, "the running apps", "list --json" },
	{ "status", ctl_status, "[NAME]", 0, 1, OPT_JSON, 0,
	  "how an app is doing; exits 0 running, 3 not running, 4 unknown", "status pong" },
	{ "send", ctl_send, "NAME TEXT", 2, ANY, OPT_TIMEOUT, 10, "put a line in an app's inbox",
	  "send lamp on" },
	{ "call", ctl_call, "NAME TEXT", 2, ANY, OPT_JSON | OPT_TIMEOUT, 10,
	  "send a line, and print the one reply", "call supervisor uptime" },
	{ "pub", ctl_pub, "TOPIC TEXT", 2, ANY, OPT_TIMEOUT, 10, "publish a line on a topic",
	  "pub lamp/hall on" },
	{ "sub", ctl_sub, "PATTERN...", 1, ANY, OPT_JSON | OPT_TIMEOUT | OPT_COUNT, 0,
	  "print the kept lines of these topics, then each new one", "sub 'meter/#' --count 10" },
	{ "topics", ctl_topics, "[PATTERN]", 0, 1, OPT_JSON, 0,
	  "the kept lines, and who subscribes to what", "topics meter/+/power" },
	{ "wait", ctl_wait, "NAME", 1, 1, OPT_TIMEOUT | OPT_READY | OPT_GONE, 0,
	  "wait until an app runs; or, for 'supervisor', until vyomad has started its apps",
	  "wait pong --ready --timeout 5" },
	{ "kill", ctl_kill, "NAME", 1, 1, OPT_TIMEOUT, 10, "kill an app, and wait until it is gone",
	  "kill pong" },
	{ "death", ctl_death, "NAME", 1, 1, OPT_JSON, 0, "how an app last died", "death pong" },
	{ "monitor", ctl_monitor, "[NAME...]", 0, ANY, OPT_JSON | OPT_TIMEOUT | OPT_EVENTS, 0,
	  "events and messages as they happen, of these apps or /PATTERNs, or all",
	  "monitor ping /meter/+/power" },
	{ "top", ctl_top, "", 0, 0, OPT_JSON | OPT_TIMEOUT, 0,
	  "apps, who talks to whom, devices and deaths, live; into a pipe, one second of that",
	  "top" },
	{ "graph", ctl_graph, "", 0, 0, OPT_JSON | OPT_TIMEOUT, 2,
	  "who may talk, and who does while it listens, for Graphviz",
	  "graph --timeout 10 | dot -Tsvg >box.svg" },
	{ "metrics", ctl_metrics, "", 0, 0, OPT_TIMEOUT, 5, "the box, in Prometheus's text format",
	  "metrics" },
	{ "logs", ctl_logs, "[NAME...]", 0, ANY,
	  OPT_JSON | OPT_TIMEOUT | OPT_FOLLOW | OPT_AUDIT | OPT_SINCE | OPT_LINES, 0,
	  "the logs of these apps or all, merged by time", "logs pong --since 10m -f" },
	{ "loglevel", ctl_loglevel, "NAME LEVEL", 2, 2, 0, 0,
	  "log up to error, warn, info or debug", "loglevel pong debug" },
	{ "focus", ctl_focus, "NAME", 1, 1, 0, 0, "give an app the keys", "focus menu" },
	{ "attach", ctl_attach, "NAME", 1, 1, 0, 0,
	  "give it this terminal's keys, and show its log", "attach menu" },
	{ "start", ctl_start, "NAME", 1, 1, OPT_TIMEOUT | OPT_CORE | OPT_PEER | OPT_WAIT, 0,
	  "start an app of boot.toml, and wait until it is ready", "start pong" },
	{ "stop", ctl_stop, "NAME", 1, 1, OPT_TIMEOUT, 0, "stop an app, until it is started again",
	  "stop pong" },
	{ "restart", ctl_restart, "NAME", 1, 1, OPT_TIMEOUT | OPT_CORE | OPT_PEER, 0,
	  "stop it if it runs, then start it", "restart pong --core 1" },
	{ "managed", ctl_managed, "", 0, 0, OPT_JSON | OPT_TIMEOUT, 10,
	  "the apps that should be running now", "managed" },
	{ "devices", ctl_devices, "[PORT]", 0, 1, OPT_JSON | OPT_TIMEOUT, 10,
	  "the devices and their drivers; or the [[usb]] row to paste for one", "devices 1-2" },
	{ "events", ctl_events, "", 0, 0, OPT_JSON, 0, "what has happened to the drivers",
	  "events" },
	{ "why", ctl_why, "NAME", 1, 1, OPT_JSON | OPT_TIMEOUT, 10,
	  "the reason that its row gives for an app", "why pong" },
	{ "check", ctl_check, "[PATH]", 0, 1, OPT_JSON | OPT_CONFIG | OPT_BOX, 0,
	  "check a config folder, a manifest, or this box's kernel", "check /etc/vyoma" },
	{ "reload", ctl_reload, "", 0, 0, OPT_TIMEOUT, 0,
	  "read the config again, and act on what has changed", "reload" },
	{ "shutdown", ctl_shutdown, "", 0, 0, OPT_TIMEOUT, 0,
	  "stop all apps in reverse order, then vyomad", "shutdown" },
	{ "install", ctl_install, "FILE", 1, 1, OPT_TIMEOUT | OPT_DOWNGRADE, 0,
	  "check a package, store it, and start it", "install counter-1.vpk" },
	{ "upgrade", ctl_upgrade, "FILE", 1, 1, OPT_TIMEOUT | OPT_DOWNGRADE, 0,
	  "replace a running package, and wait until it has passed its trial",
	  "upgrade counter-2.vpk" },
	{ "rollback", ctl_rollback, "NAME", 1, 1, OPT_TIMEOUT, 0,
	  "the same, to the version before this one", "rollback acme/counter" },
	{ "uninstall", ctl_uninstall, "NAME", 1, 1, OPT_TIMEOUT | OPT_PURGE, 0,
	  "stop a package and remove it, but not its data", "uninstall acme/counter" },
	{ "installed", ctl_installed, "", 0, 0, OPT_JSON | OPT_TIMEOUT, 0, "the installed packages",
	  "installed" },
	{ "keygen", ctl_keygen, "PREFIX", 1, 1, OPT_NO_PASSWORD, 0,
	  "make a publisher's keys, PREFIX.key and PREFIX.pub", "keygen acme" },
	{ "pack", ctl_pack, "FOLDER", 1, 1, OPT_KEY | OPT_OUT, 0, "make a signed package of an app",
	  "pack counter --key acme.key --out counter.vpk" },
	{ "fleet", NULL, "COMMAND", 0, ANY, 0, 0,
	  "status, logs and upgrades of many boxes, through their broker", "fleet status" },
	{ "raw", ctl_raw, "HEX", 1, ANY, OPT_TIMEOUT, 0,
	  "send the bytes of a command, and print the reply's", "raw 014d" },
};

/* Beyond any bit, and any character. */
#define HELP (1 << 30 | 1)
#define VERSION (1 << 30 | 2)

static const struct option options[] = {
	{ "json", no_argument, NULL, OPT_JSON },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "ready", no_argument, NULL, OPT_READY },
	{ "gone", no_argument, NULL, OPT_GONE },
	{ "follow", no_argument, NULL, OPT_FOLLOW },
	{ "audit", no_argument, NULL, OPT_AUDIT },
	{ "events", no_argument, NULL, OPT_EVENTS },
	{ "core", required_argument, NULL, OPT_CORE },
	{ "peer", required_argument, NULL, OPT_PEER },
	{ "config", required_argument, NULL, OPT_CONFIG },
	{ "key", required_argument, NULL, OPT_KEY },
	{ "out", required_argument, NULL, OPT_OUT },
	{ "no-password", no_argument, NULL, OPT_NO_PASSWORD },
	{ "allow-downgrade", no_argument, NULL, OPT_DOWNGRADE },
	{ "purge", no_argument, NULL, OPT_PURGE },
	{ "since", required_argument, NULL, OPT_SINCE },
	{ "lines", required_argument, NULL, OPT_LINES },
	{ "wait", no_argument, NULL, OPT_WAIT },
	{ "count", required_argument, NULL, OPT_COUNT },
	{ "box", no_argument, NULL, OPT_BOX },
	{ "help", no_argument, NULL, HELP },
	{ "version", no_argument, NULL, VERSION },
	{},
};

/* In the order of the options. */
static const char *const option_help[] = {
	"--json             print JSON",
	"--timeout SECONDS  wait no longer than this",
	"--ready            wait until it is ready, too",
	"--gone             wait until it is not running instead",
	"--follow, -f       go on printing what is added",
	"--audit            the log of every message",
	"--events           only events, which needs no privilege",
	"--core N           keep this instance on that CPU",
	"--peer NAME        let this instance reach only the apps named so (up to 6)",
	"--config DIR       the same as PATH",
	"--key FILE         the secret key to sign with",
	"--out FILE         the package to write",
	"--no-password      leave the secret key unencrypted",
	"--allow-downgrade  take a version older than the installed one",
	"--purge            remove its /data too",
	"--since WHEN       from then on, as in 10m, '1 hour ago', today or '2026-01-31 14:30'",
	"--lines COUNT      only the last so many lines; also -n COUNT",
	"--wait             wait until it has ended instead, and exit with its status",
	"--count N          end after so many lines, and fail if they do not come in time",
	"--box              list what this kernel lacks; exits 1 if fatal, 3 if degraded",
};

static void help_all(void)
{
	puts("Usage: vyomactl COMMAND [ARG...] [OPTION...]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-9s %-11s %s\n", commands[i].word, commands[i].args,
		       commands[i].summary);
	puts("\nThe exit status is 0 only if the thing happened.\n"
	     "'vyomactl COMMAND --help' has a command's options, and an example.");
}

static void help_one(const struct command *cmd)
{
	printf("Usage: vyomactl %s%s%s\n  %s\n\n", cmd->word, *cmd->args ? " " : "", cmd->args,
	       cmd->summary);
	for (size_t i = 0; i < ARRAY_SIZE(option_help); i++) {
		if (!(cmd->options & options[i].val))
			continue;
		printf("  %s", option_help[i]);
		if (options[i].val == OPT_TIMEOUT && cmd->timeout_secs)
			printf(" (default %d)", cmd->timeout_secs);
		putchar('\n');
	}
	printf("\nExample: vyomactl %s\n", cmd->example);
}

static const struct command *find_command(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(commands[i].word, word))
			return &commands[i];
	errx(EXIT_USAGE, "unknown command '%s': see 'vyomactl --help'", word);
}

static int apply(struct request *req, int option, const char *value)
{
	struct vyoma_cmd *launch = &req->launch;
	uint64_t number = SIZE_MAX;
	struct timespec now;
	int64_t ms = 0;
	int error = 0;

	req->options |= option;
	if (option == OPT_TIMEOUT) {
		error = vyoma_parse_seconds(&ms, value);
		req->deadline = vyoma_now_ms() + ms;
	} else if (option == OPT_CORE) {
		error = vyoma_parse_number(&number, value, UINT16_MAX);
		launch->core = number;
	} else if (option == OPT_PEER) {
		if (launch->peer_count == VYOMA_CMD_PEERS_MAX)
			return vyoma_fail(E2BIG, "give at most %d", VYOMA_CMD_PEERS_MAX);
		error = vyoma_parse_peer(&launch->peers[launch->peer_count++], value);
	} else if (option == OPT_CONFIG) {
		req->config = value;
	} else if (option == OPT_KEY) {
		req->key = value;
	} else if (option == OPT_OUT) {
		req->out = value;
	} else if (option == OPT_SINCE) {
		clock_gettime(CLOCK_REALTIME, &now);
		error = when_parse(req->since, value, &now);
	} else if (option == OPT_LINES) {
		if (strcasecmp(value, "all") != 0)
			error = vyoma_parse_number(&number, value, UINT32_MAX);
		req->lines = number;
	} else if (option == OPT_COUNT) {
		error = vyoma_parse_number(&number, value, UINT32_MAX);
		req->count = number;
	}
	return error;
}

/* Whether it is -h, -f or -n, also as in "-n20" and "-fn". */
static bool is_short_option(const char *word)
{
	const char *rest = word + (word[0] == '-' && word[1] == 'f' ? 2 : 1);

	if (!strcmp(word, "-h") || !strcmp(word, "-f"))
		return true;
	return word[0] == '-' && rest[0] == 'n' && !rest[1 + strspn(rest + 1, "0123456789")];
}

static const char *option_name(int option)
{
	size_t i = 0;

	while (options[i].val != option)
		i++;
	return options[i].name;
}

/* Options may stand anywhere. A word with one dash is an argument, as in "send motor -5". */
static bool parse(struct request *req, int argc, char **argv)
{
	bool help = false, only_args = false;

	req->args = vyoma_need(calloc(argc, sizeof(char *)));
	while (optind < argc) {
		bool is_text = req->arg_count > 1 && find_command(req->args[0])->min_args > 1;
		char *word = argv[optind];
		int option;

		if (!req->arg_count && !strcasecmp(word, "fleet"))
			become_fleet(argv);
		if (only_args ||
		    (strncmp(word, "--", 2) != 0 && (is_text || !is_short_option(word)))) {
			req->args[req->arg_count++] = argv[optind++];
			continue;
		}
		option = getopt_long(argc, argv, "+:hfn:", options, NULL);
		option = option == 'f' ? OPT_FOLLOW : option == 'n' ? OPT_LINES : option;
		if (option == VERSION) {
			puts("vyomactl " VYOMA_RELEASE);
			exit(0);
		}
		if (option == '?')
			errx(EXIT_USAGE, "unknown option %s: if it is text, put '--' before it",
			     word);
		if (option == ':')
			errx(EXIT_USAGE, "%s needs a value", word);
		if (option == -1)
			only_args = true;
		else if (option == HELP || option == 'h')
			help = true;
		else if (apply(req, option, optarg))
			errx(EXIT_USAGE, "--%s: %s", option_name(option), vyoma_error());
	}
	return help;
}

static void check(const struct command *cmd, const struct request *req)
{
	for (size_t i = 0; i < ARRAY_SIZE(option_help); i++)
		if (req->options & ~cmd->options & options[i].val)
			errx(EXIT_USAGE, "%s does not take --%s: see 'vyomactl %s --help'",
			     cmd->word, options[i].name, cmd->word);
	if (req->arg_count < cmd->min_args || req->arg_count > cmd->max_args)
		errx(EXIT_USAGE, "%s takes %s, as in 'vyomactl %s'", cmd->word,
		     *cmd->args ? cmd->args : "no argument", cmd->example);
}

int main(int argc, char **argv)
{
	static struct request req = { .deadline = VYOMA_NEVER,
				      .launch.core = VYOMA_CMD_ANY_CORE,
				      .lines = SIZE_MAX };
	bool help = parse(&req, argc, argv);
	const struct command *cmd;
	int status;

	if (!req.arg_count || !strcmp(req.args[0], "help")) {
		help_all();
		return help || req.arg_count ? 0 : EXIT_USAGE;
	}
	cmd = find_command(*req.args++);
	req.arg_count--;
	if (help) {
		help_one(cmd);
		return 0;
	}
	check(cmd, &req);
	if (!(req.options & OPT_TIMEOUT) && cmd->timeout_secs)
		req.deadline = vyoma_now_ms() + cmd->timeout_secs * INT64_C(1000);

	status = cmd->run(&req);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
