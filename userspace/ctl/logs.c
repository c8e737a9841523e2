// SPDX-License-Identifier: MIT
/* logs: merges the apps' logs by time, with one line of each in memory. */

#include <dirent.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "boot.h"
#include "log.h"
#include "logs.h"
#include "print.h"

/* More than any few lines that are worth showing in a status. */
#define TAIL_BYTES 16384

struct source {
	char *name, *path;
	FILE *file;
	char *line; /* the next to print */
	size_t capacity;
	bool has_line;
};

struct logs {
	const struct vyoma_strings *names;
	struct source *sources;
	size_t count;
	int name_width, notifier;
	bool json, colour;
};

static const char *folder(void)
{
	return access(VYOMA_RUN_DIR "/logs", F_OK) ? VYOMA_LOGS_DIR : VYOMA_RUN_DIR "/logs";
}

static bool is_same(FILE *file, const char *path)
{
	struct stat held, named;

	return file && !fstat(fileno(file), &held) && !stat(path, &named) &&
	       held.st_ino == named.st_ino;
}

/* Goes on from a file that has been rotated: to the older of the two, unless that is it. */
static bool next_file(struct source *source)
{
	__cleanup(freep) char *old = vyoma_format("%s" VYOMA_LOG_OLD, source->path);
	FILE *next = is_same(source->file, old) ? NULL : fopen(old, "re");

	next = next ?: fopen(source->path, "re");
	if (!next)
		return false;
	if (source->file)
		fclose(source->file);
	source->file = next;
	return true;
}

/* A line that is still being written is left for later. */
static bool read_line(struct source *source)
{
	ssize_t len;

	if (!source->file)
		return false;
	clearerr(source->file);
	while ((len = getline(&source->line, &source->capacity, source->file)) > 0) {
		if (source->line[len - 1] != '\n') {
			fseek(source->file, -len, SEEK_CUR);
			break;
		}
		source->line[len - 1] = '\0';
		if (len > VYOMA_LOG_TIME_LEN + 1)
			return true;
	}
	return false;
}

static void advance(struct source *source)
{
	do {
		source->has_line = read_line(source);
		if (source->has_line || is_same(source->file, source->path))
			return;
		/* More may have been written between that read and the rotation. */
		source->has_line = read_line(source);
	} while (!source->has_line && next_file(source));
}

static void add_source(struct logs *logs, const char *name)
{
	for (size_t i = 0; i < logs->count; i++)
		if (!strcmp(logs->sources[i].name, name))
			return;
	logs->sources =
		vyoma_need(reallocarray(logs->sources, logs->count + 1, sizeof(struct source)));
	logs->sources[logs->count++] = (struct source){
		.name = vyoma_need(strdup(name)),
		.path = vyoma_name_path(folder(), name, VYOMA_LOG_SUFFIX),
	};
	if ((int)strlen(name) > logs->name_width)
		logs->name_width = (int)strlen(name);
}

static void find_sources(struct logs *logs)
{
	DIR *listing = logs->names->count ? NULL : opendir(folder());
	struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		char *dot = strstr(entry->d_name, VYOMA_LOG_SUFFIX),
		     *plus = strchr(entry->d_name, '+');
		struct vyoma_name name;

		if (plus)
			*plus = '/';
		if (dot && vyoma_name_parse(&name, entry->d_name, dot - entry->d_name))
			add_source(logs, name.text);
	}
	if (listing)
		closedir(listing);
}

static void print_line(const struct logs *logs, const struct source *source)
{
	const char *tag = source->line + VYOMA_LOG_TIME_LEN + 1, *text = strchrnul(tag, ' ');
	int tag_len = (int)(text - tag), index = (int)(source - logs->sources);
	const char *style = tag[0] == 'e' ? "31" : tag[0] == 'w' ? "33" : tag[0] == 'i' ? "0" : "2";

	text += !!*text;
	if (logs->json)
		json_print_line(json_pack("{s:s#,s:s,s:s#,s:o}", "time", source->line,
					  VYOMA_LOG_TIME_LEN, "name", source->name, "level", tag,
					  tag_len, "text", json_text(text, strlen(text))));
	else if (logs->colour)
		printf("\033[2m%.23sZ\033[0m \033[%dm%-*s\033[0m \033[%sm%-5.*s %s\033[0m\n",
		       source->line, 32 + index % 5, logs->name_width, source->name, style, tag_len,
		       tag, text);
	else
		printf("%.23sZ %-*s %-5.*s %s\n", source->line, logs->name_width, source->name,
		       tag_len, tag, text);
}

static void print_new(struct logs *logs)
{
	find_sources(logs);
	for (size_t i = 0; i < logs->count; i++)
		advance(&logs->sources[i]);
	for (;;) {
		struct source *first = NULL;

		for (struct source *each = logs->sources; each < logs->sources + logs->count;
		     each++)
			if (each->has_line &&
			    (!first || strncmp(each->line, first->line, VYOMA_LOG_TIME_LEN) < 0))
				first = each;
		if (!first)
			break;
		print_line(logs, first);
		advance(first);
	}
	if (fflush(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

struct logs *logs_new(const struct vyoma_strings *names, bool json)
{
	struct logs *logs = vyoma_need(calloc(1, sizeof(*logs)));
	struct rlimit files;

	if (access(folder(), R_OK | X_OK))
		errx(EXIT_FAILURE, "cannot read %s: %s: %s", folder(), strerror(errno),
		     errno == ENOENT ? "only apps of vyomad have logs" : "run as root");
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	logs->names = names;
	logs->json = json;
	logs->colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
	logs->notifier = -1;
	for (size_t i = 0; i < names->count; i++)
		add_source(logs, names->items[i]);
	return logs;
}

/* Passes over what is there already. */
void logs_skip(struct logs *logs)
{
	for (struct source *each = logs->sources; each < logs->sources + logs->count; each++) {
		each->file = fopen(each->path, "re");
		if (each->file)
			fseek(each->file, 0, SEEK_END);
	}
}

void logs_follow(struct logs *logs, int other, int64_t deadline)
{
	struct pollfd fds[] = { { .events = POLLIN }, { .fd = other, .events = POLLIN } };
	char changes[4096];

	if (logs->notifier < 0) {
		logs->notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
		if (inotify_add_watch(logs->notifier, folder(), IN_MODIFY) < 0)
			err(EXIT_FAILURE, "cannot follow %s", folder());
	}
	fds[0].fd = logs->notifier;
	do {
		while (read(logs->notifier, changes, sizeof(changes)) > 0)
			;
		print_new(logs);
	} while (vyoma_ms_until(deadline) && poll(fds, 2, vyoma_ms_until(deadline)) &&
		 !fds[1].revents);
}

void logs_tail(const char *name, size_t count, struct vyoma_strings *lines)
{
	struct source source = { .path = vyoma_name_path(folder(), name, VYOMA_LOG_SUFFIX) };
	struct vyoma_strings all = {};

	source.file = fopen(source.path, "re");
	/* In a long file we land inside a line. Before a short one there may be an older. */
	if (source.file && !fseek(source.file, -TAIL_BYTES, SEEK_END)) {
		read_line(&source);
	} else if (source.file) {
		fclose(source.file);
		source.file = NULL;
	}
	for (advance(&source); source.has_line; advance(&source))
		vyoma_strings_add(&all, source.line + VYOMA_LOG_TIME_LEN + 1);
	for (size_t i = all.count > count ? all.count - count : 0; i < all.count; i++)
		vyoma_strings_add(lines, all.items[i]);
	vyoma_strings_clear(&all);
	if (source.file)
		fclose(source.file);
	free(source.line);
	free(source.path);
}

int ctl_logs(const struct request *req)
{
	static struct vyoma_strings names;
	static struct logs *logs;

	names = name_args(req);
	if (req->options & OPT_AUDIT)
		vyoma_strings_add(&names, VYOMA_LOG_AUDIT);
	logs = logs_new(&names, req->options & OPT_JSON);
	if (req->options & OPT_FOLLOW) {
		logs_follow(logs, -1, req->deadline);
		return 0;
	}
	print_new(logs);
	for (size_t i = 0; i < names.count; i++)
		if (!logs->sources[i].file && !is_known(names.items[i]))
			errx(EXIT_FAILURE, "there is no log of %s: see 'vyomactl status'",
			     names.items[i]);
	return 0;
}
