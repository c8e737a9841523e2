// SPDX-License-Identifier: MIT
/*
 * The client of the example servers: it times round trips on its stdin and stdout.
 *
 *   asker words|pong HEAD ANSWER_HEAD SIZE COUNT [SIZE COUNT]...
 *
 * For each size of line it prints the mean cost of a trip on stderr. The right answers are
 * worked out before the clock starts, and compared after it has stopped.
 */

#include "lines.h"

#define UNTIMED_TRIPS 10
#define WORD "seventy "

static long long words_so_far;

static void print_answer(FILE *out, const char *server, const char *line, size_t size)
{
	size_t words = (size - 1 + strlen(WORD) - 1) / strlen(WORD);

	words_so_far += (long long)words;
	if (!strcmp(server, "pong"))
		fprintf(out, "pong to %s", line);
	else
		fprintf(out, "%zu of %lld\n", words, words_so_far);
}

/* Returns where the answer ends, which is not past @limit. */
static char *ask(const char *question, size_t len, char *answer, const char *limit)
{
	if (write(STDOUT_FILENO, question, len) != (ssize_t)len)
		fail("a write fell short");
	do {
		ssize_t got = read(STDIN_FILENO, answer, limit - answer);

		if (got <= 0)
			fail("an answer is missing, or too long");
		answer += got;
	} while (answer[-1] != '\n');
	return answer;
}

static double measure(char **argv, size_t size, unsigned int count)
{
	size_t len = strlen(argv[2]) + size, right_len;
	char *question = calloc(1, len + 1), *line, *right, *got, *end;
	FILE *answers = open_memstream(&right, &right_len);
	long long start = 0, cost;

	if (!question || !answers)
		fail("out of memory");
	line = stpcpy(question, argv[2]);
	for (size_t i = 0; i < size - 1; i++)
		line[i] = WORD[i % strlen(WORD)];
	line[size - 1] = '\n';
	for (unsigned int n = 0; n < UNTIMED_TRIPS + count; n++) {
		fputs(argv[3], answers);
		print_answer(answers, argv[1], line, size);
	}
	if (fclose(answers))
		fail("out of memory");
	got = end = malloc(right_len);
	if (!got)
		fail("out of memory");
	/* Its page faults are not the server's cost. */
	memset(got, '?', right_len);

	for (unsigned int n = 0; n < UNTIMED_TRIPS + count; n++) {
		if (n == UNTIMED_TRIPS)
			start = now();
		end = ask(question, len, end, got + right_len);
	}
	cost = now() - start;
	if (memcmp(got, right, right_len) != 0)
		fail("an answer is wrong");
	free(question);
	free(right);
	free(got);
	return (double)cost / count;
}

int main(int argc, char **argv)
{
	if (argc < 6 || argc % 2)
		fail("usage: asker words|pong HEAD ANSWER_HEAD SIZE COUNT [SIZE COUNT]...");
	for (int i = 4; i < argc; i += 2) {
		size_t size = strtoul(argv[i], NULL, 10);
		unsigned int count = strtoul(argv[i + 1], NULL, 10);

		if (!size || !count)
			fail("a size and a count must be numbers from 1 up");
		fprintf(stderr, "%.0f\n", measure(argv, size, count));
	}
	return 0;
}
