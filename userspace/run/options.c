// SPDX-License-Identifier: MIT
/* The command line of vyoma-run. */

#include <getopt.h>
#include <sched.h>
#include <strings.h>

#include "run.h"
#include "text.h"

static const char help[] =
	"Usage: vyoma-run [OPTION...] APP [ARG...]\n"
	"Runs APP, a WASI module or component. What it prints as '@name: text' reaches\n"
	"that app's stdin. It gets nothing else of this machine unless you grant it.\n"
	"\n"
	"  --name NAME          its name (default: that of the file)\n"
	"  --peer NAME          let it reach only the apps named so (repeats)\n"
	"  --shell              let it kill other apps\n"
	"  --dir HOST[::GUEST]  let it read and write a folder (repeats)\n"
	"  --env KEY=VALUE      set a variable (repeats)\n"
	"  --net                let it connect out, and look up host names\n"
	"  --show-sender        give it each message as '@sender: text'\n"
	"  --memory SIZE        limit its memory, as in 64M\n"
	"  --core N             keep it on that CPU\n"
	"  --native             APP is a Linux program\n"
	"  --precompile         only compile APP into the cache, for any CPU of this kind\n"
	"  --help, --version\n"
	"\n"
	"Exit status: the app's; 128 + signal; 134 for a trap; 125 for an error of ours.\n"
	"\n"
	"  vyoma-run pong.wasm &\n"
	"  vyoma-run --peer pong --dir ./data::/data ping.wasm\n"
	"  vyoma-run --native --name greeter sh -c 'echo \"@pong: hello\"; head -n 1'\n";

static const struct option options[] = {
	{ "name", required_argument, NULL, 'n' },  { "peer", required_argument, NULL, 'p' },
	{ "shell", no_argument, NULL, 's' },	   { "dir", required_argument, NULL, 'd' },
	{ "env", required_argument, NULL, 'e' },   { "net", no_argument, NULL, 'N' },
	{ "show-sender", no_argument, NULL, 'S' }, { "memory", required_argument, NULL, 'm' },
	{ "core", required_argument, NULL, 'c' },  { "native", no_argument, NULL, 'x' },
	{ "precompile", no_argument, NULL, 'P' },  { "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },	   {},
};

static int apply(struct run *run, int option, const char *value)
{
	struct vyoma_spec *spec = &run->spec;
	uint64_t core;
	int err = 0;

	switch (option) {
	case 'n':
		return vyoma_parse_app_name(&spec->name, value);
	case 'p':
		return vyoma_spec_add_peer(spec, value);
	case 'd':
		return vyoma_spec_add_dir(spec, value);
	case 'e':
		return vyoma_spec_add_env(spec, value);
	case 'm':
		return vyoma_parse_size(&spec->memory, value);
	case 'c':
		err = vyoma_parse_number(&core, value, CPU_SETSIZE - 1);
		spec->core = core;
		break;
	case 's':
		spec->flags |= VYOMA_APP_SHELL;
		break;
	case 'S':
		spec->flags |= VYOMA_APP_SHOW_SENDER;
		break;
	case 'N':
		spec->network = true;
		break;
	case 'x':
		spec->native = true;
		break;
	case 'P':
		run->precompile = true;
		break;
	default:
		fputs(option == 'V' ? "vyoma-run " VYOMA_RELEASE "\n" : help, stdout);
		exit(0);
	}
	return err;
}

static void name_after_file(struct vyoma_spec *spec)
{
	__cleanup(freep) char *stem = vyoma_need(strdup(basename(spec->program)));
	char *dot = strrchr(stem, '.');

	if (dot && (spec->native || !strcasecmp(dot, ".wasm")))
		*dot = '\0';
	if (!vyoma_name_parse(&spec->name, stem, strlen(stem)))
		spec->name.len = 0;
}

void options_parse(struct run *run, int argc, char **argv)
{
	struct vyoma_spec *spec = &run->spec;
	int option, index, at;

	while (at = optind, (option = getopt_long(argc, argv, "+:h", options, &index)) != -1) {
		if (option == '?')
			errx(EXIT_RUNNER, "unknown option %s: see 'vyoma-run --help'", argv[at]);
		if (option == ':')
			errx(EXIT_RUNNER, "%s needs a value: see 'vyoma-run --help'", argv[at]);
		if (apply(run, option, optarg))
			errx(EXIT_RUNNER, "--%s: %s", options[index].name, vyoma_error());
	}
	if (optind == argc)
		errx(EXIT_RUNNER, "no app given: try 'vyoma-run app.wasm' or 'vyoma-run --help'");

	spec->flags |= VYOMA_APP_STDIO;
	spec->program = vyoma_need(strdup(argv[optind]));
	while (++optind < argc)
		vyoma_strings_add(&spec->args, argv[optind]);
	if (!spec->name.len)
		name_after_file(spec);
	if (spec->native && spec->dir_count)
		errx(EXIT_RUNNER, "--dir does not confine a native app: leave it out");
}

/* Asked only once the file is known to be an app, which is the likelier mistake. */
void options_need_name(const struct run *run)
{
	if (!run->spec.name.len)
		errx(EXIT_RUNNER, "%s cannot be named after its file: give it a name with --name",
		     run->spec.program);
	if (vyoma_name_reserved(&run->spec.name))
		errx(EXIT_RUNNER, "'%s' is a reserved name: choose another with --name",
		     run->spec.name.text);
}
