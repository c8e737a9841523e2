// SPDX-License-Identifier: MIT
/* The command line of vyoma-run. */

#include <getopt.h>
#include <sched.h>
#include <sodium.h>
#include <strings.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/users.h"
#include "lib/config/boot.h"
#include "lib/config/manifest.h"
#include "lib/config/patterns.h"
#include "run/app/options.h"
#include "run/app/standalone.h"
#include "run/base/run.h"
#include "run/code/arch.h"
#include "run/view/view.h"

#define BY_HAND_DIR VYOMA_STATE_DIR "/by-hand"

static const char help[] =
	"Usage: vyoma-run [OPTION...] APP [ARG...]\n"
	"Runs APP: a WASI module or component, a manifest, or a folder with a vyoma.toml.\n"
	"What it prints as '@name: text' reaches that app's stdin. It gets nothing else\n"
	"of this machine unless its manifest or an option grants it.\n"
	"\n"
	"  --name NAME          its name (default: that of the file)\n"
	"  --peer NAME          let it reach only the apps named so (repeats), and only\n"
	"                       the topics of the next two options\n"
	"  --publish PATTERN    let it publish there, as it may anyway if it has neither\n"
	"                       a manifest nor --peer (repeats)\n"
	"  --subscribe PATTERN  give it the lines of those topics, as in meter/# (repeats)\n"
	"  --retain PATTERN     keep its newest line on each of those topics (repeats)\n"
	"  --shell              let it kill other apps\n"
	"  --dir HOST[::GUEST]  let it read and write a folder (repeats)\n"
	"  --env KEY=VALUE      set a variable (repeats)\n"
	"  --net                let it connect out, and look up host names\n"
	"  --show-sender        give it each message as '@sender: text'\n"
	"  --memory SIZE        limit its memory, as in 64M\n"
	"  --core N             keep it on that CPU\n"
	"  --native             APP is a Linux program\n"
	"  --standalone         run one WASI app with no module and no root: it reads our\n"
	"                       stdin, and all that it prints comes out, '@' lines too\n"
	"  --precompile         only compile APP into the cache, for any CPU of this kind\n"
	"  --target ARCH        with --precompile, for another kind of CPU: arm64\n"
	"  --help, --version\n"
	"\n"
	"Exit status: the app's; 128 + signal; 134 for a trap; 125 for an error of ours.\n"
	"\n"
	"  echo hello | vyoma-run --standalone pong.wasm\n"
	"  vyoma-run pong.wasm &\n"
	"  vyoma-run --peer pong --dir ./data::/data ping.wasm\n"
	"  vyoma-run --subscribe 'meter/+/power' alarm.wasm\n"
	"  vyoma-run --native --name greeter sh -c 'echo \"@pong: hello\"; head -n 1'\n";

static const struct option options[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "peer", required_argument, NULL, 'p' },
	{ "publish", required_argument, NULL, 'w' },
	{ "subscribe", required_argument, NULL, 'r' },
	{ "retain", required_argument, NULL, 'k' },
	{ "shell", no_argument, NULL, 's' },
	{ "dir", required_argument, NULL, 'd' },
	{ "env", required_argument, NULL, 'e' },
	{ "net", no_argument, NULL, 'N' },
	{ "show-sender", no_argument, NULL, 'S' },
	{ "memory", required_argument, NULL, 'm' },
	{ "core", required_argument, NULL, 'c' },
	{ "native", no_argument, NULL, 'x' },
	{ "standalone", no_argument, NULL, 'A' },
	{ "precompile", no_argument, NULL, 'P' },
	{ "target", required_argument, NULL, 'T' },
	{ "managed", no_argument, NULL, 'M' }, /* the daemon's: stdin is its channel */
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{},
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
	case 'w':
		return vyoma_patterns_add(&spec->publish, value);
	case 'r':
		return vyoma_patterns_add(&spec->subscribe, value);
	case 'k':
		return vyoma_patterns_add(&spec->retain, value);
	case 'd':
		return vyoma_spec_add_dir(spec, value);
	case 'e':
		return vyoma_spec_add_env(spec, value);
	case 'T':
		return arch_parse(&run->target, value);
	case 'm':
		return vyoma_parse_size(&spec->memory, value);
	case 'c':
		err = vyoma_parse_number(&core, value, CPU_SETSIZE - 1);
		spec->pinned = true;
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
	case 'A':
		run->standalone = true;
		break;
	case 'P':
		run->precompile = true;
		break;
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

static void read_manifest(struct vyoma_spec *spec, const char *path)
{
	__cleanup(freep) char *inside = vyoma_format("%s/vyoma.toml", path), *notice = NULL;

	must(vyoma_manifest_load(spec, path, &notice));
	view_set_manifest(realpath(inside, NULL) ?: realpath(path, NULL));
	if (notice)
		warnx("%s", notice);
}

static bool is_manifest(const char *path)
{
	const char *dot = strrchr(path, '.');
	struct stat st;

	return (dot && !strcasecmp(dot, ".toml")) || (!stat(path, &st) && S_ISDIR(st.st_mode));
}

/* Apps that shared a user could read each other's memory and files through /proc. */
static uid_t user_of(const struct vyoma_name *name)
{
	uint64_t hash[2];

	crypto_generichash((unsigned char *)hash, sizeof(hash), (const unsigned char *)name->text,
			   name->len, NULL, 0);
	return FIRST_BY_HAND_UID + le64toh(hash[0]) % UID_RANGE;
}

static char *make_data(const struct vyoma_spec *spec)
{
	char *data = vyoma_name_path(BY_HAND_DIR, spec->name.text, "");

	if (vyoma_make_folders(BY_HAND_DIR, 0700) || vyoma_make_folders(data, 0700) ||
	    vyoma_give_tree(data, spec->uid))
		errx(EXIT_RUNNER, "cannot make %s: give the app a folder with --dir HOST::/data",
		     data);
	return data;
}

/* What the daemon would see to, for a manifest that is run by hand. */
static void stand_in_for_daemon(struct run *run)
{
	struct vyoma_spec *spec = &run->spec;
	__cleanup(freep) char *name = vyoma_format("VYOMA_NAME=%s", spec->name.text), *data = NULL;

	vyoma_spec_add_env(spec, name);
	spec->uid = spec->native ? user_of(&spec->name) : 0;
	if (spec->cpu_percent && !run->standalone)
		warnx("the cpu limit of %s holds only under vyomad", spec->name.text);
	if (!vyoma_spec_lacks_data(spec))
		return;
	data = run->standalone ? standalone_make_data() : make_data(spec);
	vyoma_spec_mount(spec, data, "/data", false);
}

/* Leaves optind at APP. Returns whether the daemon is to send the spec instead. */
static bool check_options(int argc, char **argv)
{
	int option, at;

	while (at = optind, (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1) {
		if (option == '?')
			errx(EXIT_RUNNER, "unknown option %s: see 'vyoma-run --help'", argv[at]);
		if (option == ':')
			errx(EXIT_RUNNER, "%s needs a value: see 'vyoma-run --help'", argv[at]);
		if (option == 'M')
			return true;
		if (option == 'h' || option == 'V') {
			fputs(option == 'V' ? "vyoma-run " VYOMA_RELEASE "\n" : help, stdout);
			exit(0);
		}
	}
	if (optind == argc)
		errx(EXIT_RUNNER, "no app given: try 'vyoma-run app.wasm' or 'vyoma-run --help'");
	return false;
}

bool options_parse(struct run *run, int argc, char **argv)
{
	struct vyoma_spec *spec = &run->spec;
	int option, index;
	const char *key;

	if (check_options(argc, argv))
		return true;
	if (is_manifest(argv[optind])) {
		read_manifest(spec, argv[optind]);
	} else {
		spec->flags = VYOMA_APP_STDIO;
		spec->program = vyoma_need(strdup(argv[optind]));
	}

	/* A second pass, so that the options are laid over the manifest. */
	optind = 0;
	while ((option = getopt_long(argc, argv, "+", options, &index)) != -1)
		if (apply(run, option, optarg))
			errx(EXIT_RUNNER, "--%s: %s", options[index].name, vyoma_error());
	if (run->target && !run->precompile)
		errx(EXIT_RUNNER, "--target is only for filling a cache: add --precompile");
	spec->any_topic = !spec->folder && !(spec->flags & VYOMA_APP_PEERS);
	if (vyoma_patterns_check(spec, &key))
		errx(EXIT_RUNNER, "--%s", vyoma_error());
	while (++optind < argc)
		vyoma_strings_add(&spec->args, argv[optind]);
	if (run->standalone)
		standalone_prepare(spec);
	if (spec->folder && !run->precompile)
		stand_in_for_daemon(run);
	else if (!spec->name.len)
		name_after_file(spec);
	if (spec->native && spec->dir_count && !spec->folder)
		errx(EXIT_RUNNER,
		     "--dir does not confine a native app: leave it out, or use a manifest");
	return false;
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
