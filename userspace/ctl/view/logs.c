// SPDX-License-Identifier: MIT
/* Merges the apps' logs by time, with one line of each in memory. */

#include <dirent.h>
#include <poll.h>
#include <search.h>
#include <sys/inotify.h>
#include <sys/resource.h>

#include "ctl/view/logfile.h"
#include "ctl/view/logs.h"
#include "ctl/view/print.h"
#include "lib/base/features.h"
#include "lib/base/inotify.h"
#include "lib/base/log.h"

/* Between looks at the keys and the clock, which a busy log must not keep waiting. */
#define BATCH_LINES 64

/* To the millisecond. */
#define SHOWN_TIME_LEN 23
#define TAG_WIDTH 5

/* More than a printed line has beside its name, tag and text. */
#define FRAMING_MAX 128

/* More than one byte of text can become in JSON. */
#define ESCAPED_MAX 6

struct source {
	char name[VYOMA_NAME_SIZE]; /* first, so that a name can stand for it in a search */
	size_t index;
	struct logfile log;
};

struct logs {
	void *by_name; /* a tree of tsearch() */
	struct source **due; /* a heap of those that have a line, the earliest first */
	size_t count, due_count;
	int name_width, notifier;
	bool all, json, colour;
	const char *since;
	char *out; /* the line that is being printed */
	size_t out_size;

	/* While logs_open() runs: how many lines are wanted, and how many lie ahead in all. */
	bool seeking;
	size_t wanted, ahead;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct source *find_source(const struct logs *logs, const char *name)
{
	struct source **found = tfind(name, &logs->by_name, compare_names);

	return found ? *found : NULL;
}

static struct source *add_source(struct logs *logs, const char *name)
{
	struct source *source = vyoma_need(malloc(sizeof(*source)));

	*source = (struct source){ .index = logs->count++, .log = logfile_of(name) };
	snprintf(source->name, sizeof(source->name), "%s", name);
	vyoma_need(tsearch(source, &logs->by_name, compare_names));
	logs->due = vyoma_need(reallocarray(logs->due, logs->count, sizeof(struct source *)));
	if ((int)strlen(name) > logs->name_width)
		logs->name_width = (int)strlen(name);
	return source;
}

static bool is_before(const struct source *a, const struct source *b)
{
	int order = strncmp(a->log.line, b->log.line, VYOMA_LOG_TIME_LEN);

	return order ? order < 0 : a->index < b->index;
}

/* Puts @source into the heap, whose place @hole is free. */
static void settle(struct logs *logs, struct source *source, size_t hole)
{
	struct source **due = logs->due;

	for (; hole && is_before(source, due[(hole - 1) / 2]); hole = (hole - 1) / 2)
		due[hole] = due[(hole - 1) / 2];
	for (size_t child; (child = 2 * hole + 1) < logs->due_count; hole = child) {
		child += child + 1 < logs->due_count && is_before(due[child + 1], due[child]);
		if (!is_before(due[child], source))
			break;
		due[hole] = due[child];
	}
	due[hole] = source;
}

/* Takes up a file of the folder, which may be new or have grown. */
static void look_at(struct logs *logs, char *file)
{
	char *suffix = strstr(file, VYOMA_LOG_SUFFIX), *plus = strchr(file, '+');
	struct source *source;
	struct vyoma_name name;

	if (!suffix)
		return;
	*suffix = '\0';
	if (plus)
		*plus = '/';
	source = find_source(logs, file);
	if (!source && logs->all && vyoma_name_parse(&name, file, strlen(file)) &&
	    !strcmp(name.text, file))
		source = add_source(logs, file);
	if (!source || source->log.has_line)
		return;
	source->log.since = logs->since;
	if (logs->seeking && !source->log.file)
		logs->ahead += logfile_seek(&source->log, logs->wanted);
	logfile_advance(&source->log);
	if (source->log.has_line)
		settle(logs, source, logs->due_count++);
}

static void look_at_all(struct logs *logs)
{
	DIR *listing = opendir(logfile_folder());

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));)
		look_at(logs, entry->d_name);
	closedir(listing);
}

static void pass_line(struct logs *logs)
{
	struct source *first = logs->due[0];

	logfile_advance(&first->log);
	settle(logs, first->log.has_line ? first : logs->due[--logs->due_count], 0);
}

/* The last lines of the merged logs are among the last of each, so only those are read. */
void logs_open(struct logs *logs, const char *since, size_t count)
{
	logs->since = since[0] ? since : NULL;
	logs->wanted = count;
	logs->seeking = true;
	look_at_all(logs);
	logs->seeking = false;
	for (; logs->ahead > count && logs->due_count; logs->ahead--)
		pass_line(logs);
}

static void look_at_changes(struct logs *logs)
{
	_Alignas(struct inotify_event) char changes[16384];
	ssize_t len = read(logs->notifier, changes, sizeof(changes));
	struct inotify_event *change = NULL;

	while ((change = vyoma_inotify_next(changes, len, change))) {
		if (change->mask & IN_Q_OVERFLOW)
			look_at_all(logs);
		else if (change->len)
			look_at(logs, change->name);
	}
}

/* The parts of a sound line: "TIME TAG text". */
struct parts {
	const char *time, *tag, *text;
	size_t tag_len, text_len;
};

static struct parts parts_of(const char *line)
{
	const char *tag = line + VYOMA_LOG_TIME_LEN + 1, *end = strchrnul(tag, ' ');
	const char *text = end + !!*end;

	return (struct parts){ line, tag, text, end - tag, strlen(text) };
}

static char *put_padded(char *out, const char *text, size_t len, size_t width)
{
	out = mempcpy(out, text, len);
	for (; len < width; len++)
		*out++ = ' ';
	return out;
}

/* A sound line has no control character but tabs. */
static bool needs_escapes(const char *text, size_t len)
{
	unsigned char bits = 0;

	for (size_t at = 0; at < len; at++)
		bits |= text[at];
	return bits > 0x7f || strcspn(text, "\"\\\t") < len;
}

/* Only ASCII comes out, as from json_print_line(). */
static char *put_json_string(char *out, const char *text, size_t len)
{
	json_auto_t *string = NULL;

	if (!needs_escapes(text, len))
		return stpcpy(mempcpy(stpcpy(out, "\""), text, len), "\"");
	string = vyoma_need(json_text(text, len));
	return out +
	       json_dumpb(string, out, ESCAPED_MAX * len + 2, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

static char *put_json(char *out, const char *name, const struct parts *line)
{
	out = mempcpy(stpcpy(out, "{\"time\":\""), line->time, VYOMA_LOG_TIME_LEN);
	out = stpcpy(stpcpy(out, "\",\"name\":\""), name);
	out = put_json_string(stpcpy(out, "\",\"level\":"), line->tag, line->tag_len);
	out = put_json_string(stpcpy(out, ",\"text\":"), line->text, line->text_len);
	return stpcpy(out, "}\n");
}

static char *put_plain(char *out, const char *name, size_t width, const struct parts *line)
{
	out = stpcpy(mempcpy(out, line->time, SHOWN_TIME_LEN), "Z ");
	out = put_padded(out, name, strlen(name), width + 1);
	out = put_padded(out, line->tag, line->tag_len, TAG_WIDTH);
	*out++ = ' ';
	out = mempcpy(out, line->text, line->text_len);
	*out++ = '\n';
	return out;
}

static void print_coloured(const struct logs *logs, const struct source *source,
			   const struct parts *line)
{
	char level = line->tag[0];
	const char *style = level == 'e' ? "31" : level == 'w' ? "33" : level == 'i' ? "0" : "2";

	printf("\033[2m%.*sZ\033[0m \033[%dm%-*s\033[0m \033[%sm%-*.*s %s\033[0m\n", SHOWN_TIME_LEN,
	       line->time, 32 + (int)(source->index % 5), logs->name_width, source->name, style,
	       TAG_WIDTH, (int)line->tag_len, line->tag, line->text);
}

/* A program may read millions of lines, for which printf() and a JSON object each are too slow. */
static void print_line(struct logs *logs, const struct source *source)
{
	struct parts line = parts_of(source->log.line);
	size_t most = FRAMING_MAX + VYOMA_NAME_SIZE + ESCAPED_MAX * (line.tag_len + line.text_len);
	char *end;

	if (logs->colour && !logs->json) {
		print_coloured(logs, source, &line);
		return;
	}
	if (most > logs->out_size) {
		logs->out = vyoma_need(realloc(logs->out, most));
		logs->out_size = most;
	}
	end = logs->json ? put_json(logs->out, source->name, &line) :
			   put_plain(logs->out, source->name, logs->name_width, &line);
	fwrite_unlocked(logs->out, 1, end - logs->out, stdout);
}

void logs_print(struct logs *logs, size_t most)
{
	for (; logs->due_count && most; most--) {
		print_line(logs, logs->due[0]);
		pass_line(logs);
	}
	if (fflush(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

struct logs *logs_new(const struct vyoma_strings *names, bool json)
{
	struct logs *logs = vyoma_need(calloc(1, sizeof(*logs)));
	struct rlimit files;

	if (access(logfile_folder(), R_OK | X_OK))
		errx(EXIT_FAILURE, "cannot read %s: %s: %s", logfile_folder(), strerror(errno),
		     errno == ENOENT ? "only apps of vyomad have logs" : "run as root");
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	logs->all = !names->count;
	logs->json = json;
	logs->colour = isatty(STDOUT_FILENO) && wants_colour();
	logs->notifier = -1;
	for (size_t i = 0; i < names->count; i++)
		add_source(logs, names->items[i]);
	return logs;
}

bool logs_has(const struct logs *logs, const char *name)
{
	return find_source(logs, name)->log.file;
}

void logs_skip(struct logs *logs, const char *name)
{
	logfile_seek_end(&find_source(logs, name)->log);
}

void logs_follow(struct logs *logs, int other, int64_t deadline)
{
	struct pollfd fds[] = { { .events = POLLIN }, { .fd = other, .events = POLLIN } };

	if (logs->notifier < 0) {
		logs->notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
		if (logs->notifier < 0)
			must(vyoma_feature_check(VYOMA_FEATURE_INOTIFY, NULL));
		if (inotify_add_watch(logs->notifier, logfile_folder(), IN_MODIFY) < 0)
			err(EXIT_FAILURE, "cannot follow %s", logfile_folder());
		look_at_all(logs);
	}
	fds[0].fd = logs->notifier;
	do {
		look_at_changes(logs);
		logs_print(logs, BATCH_LINES);
		poll(fds, ARRAY_SIZE(fds), logs->due_count ? 0 : vyoma_ms_until(deadline));
	} while (vyoma_ms_until(deadline) && !fds[1].revents);
}
