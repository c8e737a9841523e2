// SPDX-License-Identifier: MIT
/*
 * vyoma-pack: what vyomactl runs for keys and archives. libarchive brings a dozen other
 * libraries with it, which would make every command of vyomactl slow to start.
 */

#include <err.h>
#include <locale.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "pack.h"

/* For vyoma_store_add() to read: the id or a sentence, and the errno as the status. */
static int answer(const char *file, const char *config, const char *folder)
{
	struct vyoma_package_id id;
	int error;

	/* Our caller's lock goes with it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	umask(022);
	error = unpack(file, config, folder, &id);
	if (error)
		fputs(vyoma_error(), stdout);
	else
		printf("%s %s", id.name.text, id.version);
	return -error;
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	int error;

	/* libarchive gives the names of a pax archive in the locale's encoding. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGXFSZ, SIG_IGN);
	if (sodium_init() < 0)
		errx(EXIT_FAILURE, "cannot start libsodium");
	if ((argc == 4 && !strcmp(word, "identify")) || (argc == 5 && !strcmp(word, "unpack")))
		return answer(argv[2], argv[3], argv[4]);
	if (argc == 3 && !strcmp(word, "peek"))
		return answer(argv[2], NULL, NULL);
	if (argc == 4 && !strcmp(word, "keygen"))
		error = secret_generate(argv[2], !strcmp(argv[3], "password"));
	else if (argc == 5 && !strcmp(word, "pack"))
		error = pack(argv[2], argv[3], argv[4]);
	else
		errx(2, "this is a part of vyomactl: see 'vyomactl pack --help'");
	if (error)
		errx(EXIT_FAILURE, "%s", vyoma_error());
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return 0;
}
