// SPDX-License-Identifier: MIT
/*
 * Does what its first argument says, as a Preview 1 module or natively.
 * probe2.rs does the same as a Preview 2 component.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static char line[70000];

static long long now_ms(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static int print_all(char **words)
{
	for (; *words; words++)
		printf("[%s]\n", *words);
	return 0;
}

static int each_line(const char *prefix)
{
	while (fgets(line, sizeof(line), stdin))
		printf("%s%s", prefix, line);
	return 0;
}

/* Calls the server, and checks that each answer is to this very question. */
static int client(const char *id, int count)
{
	char expected[64];

	for (int i = 0; i < count; i++) {
		snprintf(expected, sizeof(expected), "%s %d\n", id, i);
		printf("@server: %s", expected);
		if (!fgets(line, sizeof(line), stdin) || strcmp(line, expected) != 0)
			return 1;
	}
	return 0;
}

static int copy(const char *from, const char *to)
{
	FILE *in = fopen(from, "r"), *out = in ? fopen(to, "w") : NULL;

	while (out && fgets(line, sizeof(line), in))
		fputs(line, out);
	return !out || fclose(out);
}

static int wait_for_line(int ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	long long start = now_ms(CLOCK_MONOTONIC);

	if (poll(&input, 1, ms) > 0)
		printf("got %s", fgets(line, sizeof(line), stdin) ? line : "the end\n");
	else
		puts(now_ms(CLOCK_MONOTONIC) - start >= ms ? "timeout" : "early");
	return 0;
}

/* Returns the number of the step that goes wrong. */
static int read_without_blocking(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFL) & O_NONBLOCK || fcntl(fd, F_SETFL, O_NONBLOCK) ||
		    !(fcntl(fd, F_GETFL) & O_NONBLOCK))
			return 1;
	if (read(STDIN_FILENO, line, 1) != -1 || errno != EAGAIN || poll(&input, 1, 50))
		return 2;
	puts("@supervisor: ping");
	if (poll(&input, 1, 60000) != 1)
		return 3;
	/* All that is there can be read at once, in pieces of any size. */
	while (read(STDIN_FILENO, line, 1) == 1)
		;
	if (errno != EAGAIN || line[0] != '\n')
		return 4;
	if (fcntl(STDIN_FILENO, F_SETFL, 0) || fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK)
		return 5;
	puts("blocking");
	return each_line("");
}

/* Uses each kind of call on /card, and leaves only the file "kept" there. */
static bool use_card(void)
{
	char target[8];
	DIR *listing;
	int fd;

	if (mkdir("/card/sub", 0755))
		return false;
	fd = open("/card/sub/a", O_WRONLY | O_CREAT, 0644);
	if (fd < 0 || close(fd) || rename("/card/sub/a", "/card/b") ||
	    link("/card/b", "/card/kept"))
		return false;
	listing = opendir("/card");
	return listing && readdir(listing) && !closedir(listing) && !symlink("b", "/card/c") &&
	       readlink("/card/c", target, sizeof(target)) == 1 && !access("/card/c", F_OK) &&
	       !unlink("/card/c") && !unlink("/card/b") && !rmdir("/card/sub");
}

static int serve_card(void)
{
	while (fgets(line, sizeof(line), stdin))
		printf("@reply: %s\n", use_card() ? "ok" : strerror(errno));
	return 0;
}

static int serve_random(void)
{
	unsigned long long value;

	while (fgets(line, sizeof(line), stdin) && !getentropy(&value, sizeof(value)))
		printf("@reply: %llx\n", value);
	return 0;
}

static int allocate(int mib)
{
	static void *volatile block;

	block = malloc((size_t)mib << 20);
	return !block;
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];

	if (!strcmp(mode, "args"))
		return print_all(argv + 2);
	if (!strcmp(mode, "env"))
		return print_all(environ);
	if (!strcmp(mode, "prefix"))
		return each_line(argv[2]);
	if (!strcmp(mode, "print"))
		return fputs(argv[2], stdout) < 0 || (argc > 3 && fputs(argv[3], stderr) < 0);
	if (!strcmp(mode, "long"))
		return printf("%s%0*d\n%s\n", argv[2], number(argv[3]), 0, argv[4]) < 0;
	if (!strcmp(mode, "client"))
		return client(argv[2], number(argv[3]));
	if (!strcmp(mode, "copy"))
		return copy(argv[2], argv[3]);
	if (!strcmp(mode, "poll"))
		return wait_for_line(number(argv[2]));
	if (!strcmp(mode, "nonblocking"))
		return read_without_blocking();
	if (!strcmp(mode, "card"))
		return serve_card();
	if (!strcmp(mode, "random"))
		return serve_random();
	if (!strcmp(mode, "allocate"))
		return allocate(number(argv[2]));
	if (!strcmp(mode, "sleep"))
		return usleep(number(argv[2]) * 1000);
	if (!strcmp(mode, "time"))
		return printf("%lld\n", now_ms(CLOCK_REALTIME) / 1000) < 0;
	if (!strcmp(mode, "redirect"))
		return !freopen(argv[2], "w", stdout) || puts("@nobody: to the file") < 0;
	if (!strcmp(mode, "read-nothing"))
		return (int)read(STDIN_FILENO, line, 0);
	if (!strcmp(mode, "exit"))
		return number(argv[2]);
	if (!strcmp(mode, "wild"))
		*(volatile char *)strtoul(argv[2], NULL, 16) = 1;
	__builtin_trap();
}
