// SPDX-License-Identifier: MIT
/* vyomactl: the table of commands, and their command line. */

#include <getopt.h>
#include <limits.h>
#include <strings.h>

#include "ctl.h"
#include "text.h"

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
	{ "wait", ctl_wait, "NAME", 1, 1, OPT_TIMEOUT | OPT_READY | OPT_GONE, 0,
	  "wait until an app runs", "wait pong --ready --timeout 5" },
	{ "kill", ctl_kill, "NAME", 1, 1, OPT_TIMEOUT, 10, "kill an app, and wait until it is gone",
	  "kill pong" },
};

static const struct option options[] = {
	{ "json", no_argument, NULL, OPT_JSON },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ "ready", no_argument, NULL, OPT_READY },
	{ "gone", no_argument, NULL, OPT_GONE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{},
};

/* In the order of the options. */
static const char *const option_help[] = {
	"--json             print JSON",
	"--timeout SECONDS  give up after this long",
	"--ready            wait until it is ready, too",
	"--gone             wait until it is not running instead",
};

static void help_all(void)
{
	puts("Usage: vyomactl COMMAND [ARG...] [OPTION...]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-8s %-11s %s\n", commands[i].word, commands[i].args,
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

struct vyoma_name name_arg(const struct request *req, int index)
{
	struct vyoma_name name;

	if (vyoma_parse_name(&name, req->args[index]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	return name;
}

/* Options may stand anywhere. A word with one dash is an argument, as in "send motor -5". */
static bool parse(struct request *req, int argc, char **argv)
{
	bool help = false, only_args = false;
	int64_t ms;

	req->args = vyoma_need(calloc(argc, sizeof(char *)));
	while (optind < argc) {
		char *word = argv[optind];
		int option;

		if (only_args || (strncmp(word, "--", 2) != 0 && strcmp(word, "-h") != 0)) {
			req->args[req->arg_count++] = argv[optind++];
			continue;
		}
		option = getopt_long(argc, argv, "+:h", options, NULL);
		switch (option) {
		case -1:
			only_args = true;
			break;
		case 'h':
			help = true;
			break;
		case 'V':
			puts("vyomactl " VYOMA_RELEASE);
			exit(0);
		case '?':
			errx(EXIT_USAGE, "unknown option %s: if it is text, put '--' before it",
			     word);
		case ':':
			errx(EXIT_USAGE, "%s needs a value", word);
		case OPT_TIMEOUT:
			if (vyoma_parse_seconds(&ms, optarg))
				errx(EXIT_USAGE, "--timeout: %s", vyoma_error());
			req->deadline = vyoma_now_ms() + ms;
			req->options |= option;
			break;
		default:
			req->options |= option;
		}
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
	static struct request req = { .deadline = VYOMA_NEVER };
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
