// SPDX-License-Identifier: MIT
/* libFuzzer's way into a target. Seeds are code, so the binary ones are as readable as the rest. */

#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>
#include <wchar.h>
#include <wctype.h>

#include "target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static char *corpus, *scratch;
static int home;
static bool has_files;

void broken(const char *file, int line, const char *property)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\nThe last error was: %s\n", file, line,
		property, vyoma_error());
	abort();
}

bool is_printable(const char *text)
{
	for (size_t left = strlen(text), len; left; text += len, left -= len) {
		wchar_t c;

		len = mbrtowc(&c, text, left, &(mbstate_t){});
		if (len > left || (!iswprint(c) && c != '\t'))
			return false;
	}
	return true;
}

bool accepted(int result)
{
	HOLDS(result >= 0 || (*vyoma_error() && is_printable(vyoma_error())));
	return result >= 0;
}

char *exactly(const void *data, size_t len)
{
	return memcpy(vyoma_need(malloc(len)), data, len);
}

void save(const char *path, const void *data, size_t len)
{
	__cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	HOLDS(fd >= 0 && !vyoma_write_all(fd, data, len));
}

void seed(const void *data, size_t len)
{
	static unsigned int count;
	__cleanup(freep) char *copy = exactly(data, len);
	__cleanup(freep) char *path = vyoma_format("%s/seed-%u", corpus ?: scratch, count++);

	save(path, data, len);
	HOLDS(fuzz_one(copy, len));
}

static void remove_scratch(void)
{
	vyoma_remove_tree(scratch);
}

/* The last argument is the folder of the corpus, or a file to try again. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *last = (*argv)[*argc - 1];
	struct stat st;

	if (!stat(last, &st) && S_ISDIR(st.st_mode))
		corpus = vyoma_need(realpath(last, NULL));
	HOLDS(setlocale(LC_CTYPE, "C.UTF-8"));
	umask(022);
	home = open(".", O_PATH | O_CLOEXEC);
	scratch = vyoma_format("%s/vyoma-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	HOLDS(mkdtemp(scratch) && !atexit(remove_scratch) && !chdir(scratch));
	fuzz_start();
	/* A target that has made no file is spared two system calls for each input. */
	has_files = rmdir(scratch);
	HOLDS(!fchdir(home));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	/* libFuzzer's own paths are from where it was started. */
	HOLDS(!has_files || !chdir(scratch));
	vyoma_set_error("%s", "");
	fuzz_one((const char *)data, len);
	HOLDS(!has_files || !fchdir(home));
	return 0;
}
