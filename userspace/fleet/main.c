// SPDX-License-Identifier: MIT
/*
 * vyoma-fleet: what "vyomactl fleet" runs, so that vyomactl itself needs no MQTT library. vyomad
 * runs it too, as the agent on a box.
 */

#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <strings.h>

#include "ctl/view/request.h"
#include "fleet/agent/agent.h"
#include "fleet/format/command.h"
#include "fleet/operator/logs.h"
#include "fleet/operator/rollout.h"
#include "fleet/operator/status.h"
#include "lib/base/text.h"

static const char help[] =
	"Usage: vyomactl fleet COMMAND [ARG...] [OPTION...]\n"
	"  many boxes at once, through their broker\n"
	"\n"
	"  status [BOX...]  which boxes are online, since when, and what they run\n"
	"    --json             print JSON\n"
	"    --timeout SECONDS  wait no longer than this (default 10)\n"
	"  logs BOX APP     the end of an app's log on one box\n"
	"    --json             print JSON\n"
	"    --lines COUNT      the last so many lines; also -n COUNT (default 100)\n"
	"    --since WHEN       from then on, by the clock of the box\n"
	"    --timeout SECONDS  wait no longer than this (default 60)\n"
	"  upgrade FILE     upgrade a package in waves, and stop at the first box that fails\n"
	"    --box NAME         only this box; may be repeated\n"
	"    --except NAME      not this box; may be repeated\n"
	"    --wave COUNT       at most so many boxes at once\n"
	"    --retry            go on although this file has failed on a box\n"
	"    --allow-downgrade  take a version older than the installed one\n"
	"    --timeout SECONDS  how long a box may make no progress (default 600)\n"
	"\n"
	"  --config FILE  names the broker, the key and the boxes\n"
	"                 (default $VYOMA_FLEET, or ~/.config/vyoma/fleet.toml)\n"
	"\n"
	"The exit status is 3 if a box that it needs is offline, and all else went well.\n"
	"\n"
	"Example: vyomactl fleet upgrade counter-2.vpk\n";

static const struct option known[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "timeout", required_argument, NULL, 't' },
	{ "json", no_argument, NULL, 'j' },
	{ "lines", required_argument, NULL, 'n' },
	{ "since", required_argument, NULL, 's' },
	{ "box", required_argument, NULL, 'b' },
	{ "except", required_argument, NULL, 'x' },
	{ "wave", required_argument, NULL, 'w' },
	{ "retry", no_argument, NULL, 'r' },
	{ "allow-downgrade", no_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{},
};

static const struct verb {
	const char *word;
	int (*run)(const struct settings *settings, const struct options *options);
	const char *args;
	int min_args, max_args;
	const char *letters; /* of its options */
	int timeout_secs;
} verbs[] = {
	{ "status", fleet_status, "[BOX...]", 0, INT_MAX, "ctj", 10 },
	{ "logs", fleet_logs, "BOX APP", 2, 2, "ctjns", 60 },
	{ "upgrade", fleet_upgrade, "FILE", 1, 1, "ctbxwrd", 600 },
};

static int parse_count(uint32_t *count, const char *text, uint32_t most)
{
	uint64_t number = 0;
	int err = vyoma_parse_number(&number, text, most);

	*count = number;
	return err ?: number ? 0 : vyoma_fail(EINVAL, "give 1 or more");
}

static int apply(struct options *options, int letter, const char *value)
{
	options->json |= letter == 'j';
	options->retry |= letter == 'r';
	options->allow_downgrade |= letter == 'd';
	switch (letter) {
	case 'c':
		options->config = value;
		return 0;
	case 's':
		options->since = value;
		return 0;
	case 't':
		return vyoma_parse_seconds(&options->timeout_ms, value);
	case 'n':
		options->lines = COMMAND_LINES_MAX;
		return strcasecmp(value, "all") ?
			       parse_count(&options->lines, value, COMMAND_LINES_MAX) :
			       0;
	case 'w':
		return parse_count(&options->wave, value, BOXES_MAX);
	case 'b':
	case 'x':
		return add_box_name(letter == 'b' ? &options->only : &options->except, value);
	default:
		return 0;
	}
}

/* Sets the bit in *@given of each option that it finds, by its place among those known. */
static void parse_options(struct options *options, unsigned int *given, int argc, char **argv)
{
	int letter;

	while ((letter = getopt_long(argc, argv, ":hn:", known, NULL)) != -1) {
		size_t i = 0;

		if (letter == '?')
			errx(EXIT_USAGE, "unknown option %s: see 'vyomactl fleet --help'",
			     argv[optind - 1]);
		if (letter == ':')
			errx(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
		if (letter == 'h' || letter == 'V') {
			fputs(letter == 'h' ? help : "vyoma-fleet " VYOMA_RELEASE "\n", stdout);
			exit(0);
		}
		while (known[i].val != letter)
			i++;
		*given |= 1U << i;
		if (apply(options, letter, optarg))
			errx(EXIT_USAGE, "--%s: %s", known[i].name, vyoma_error());
	}
}

static const struct verb *parse(struct options *options, int argc, char **argv)
{
	const struct verb *verb = verbs;
	unsigned int given = 0;

	parse_options(options, &given, argc, argv);
	/* vyomactl passes on its whole command line. */
	optind += optind < argc && !strcasecmp(argv[optind], "fleet");
	while (verb < verbs + ARRAY_SIZE(verbs) &&
	       (optind == argc || strcasecmp(verb->word, argv[optind]) != 0))
		verb++;
	if (verb == verbs + ARRAY_SIZE(verbs))
		errx(EXIT_USAGE,
		     "fleet takes status, logs or upgrade: see 'vyomactl fleet --help'");
	options->args = argv + optind + 1;
	options->arg_count = argc - optind - 1;
	for (size_t i = 0; known[i].name; i++)
		if (given & 1U << i && !strchr(verb->letters, known[i].val))
			errx(EXIT_USAGE, "fleet %s does not take --%s: see 'vyomactl fleet --help'",
			     verb->word, known[i].name);
	if (options->arg_count < verb->min_args || options->arg_count > verb->max_args)
		errx(EXIT_USAGE, "fleet %s takes %s: see 'vyomactl fleet --help'", verb->word,
		     verb->args);
	if (options->timeout_ms < 0)
		options->timeout_ms = verb->timeout_secs * INT64_C(1000);
	return verb;
}

int main(int argc, char **argv)
{
	static struct options options = { .timeout_ms = -1, .lines = 100 };
	static struct settings settings;
	const struct verb *verb;
	int status;

	signal(SIGPIPE, SIG_IGN);
	if (sodium_init() < 0)
		errx(EXIT_FAILURE, "cannot start libsodium");
	if (argc == 2 + AGENT_ARGS && !strcmp(argv[1], VYOMA_FLEET_AGENT))
		return agent_run(argv + 2);
	verb = parse(&options, argc, argv);
	must(settings_load(&settings, options.config));
	status = verb->run(&settings, &options);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
