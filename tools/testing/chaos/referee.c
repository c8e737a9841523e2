// SPDX-License-Identifier: MIT
/*
 * referee: runs vyomad and its talkers, kills them as they talk, and checks the books.
 *
 * The talkers with even numbers, whose lines may be dropped or go unheard, are started
 * again only between waves, when all is still. The odd ones hold an inbox with room to
 * spare: the daemon restarts them at once, and no line for them may be lost.
 */

#include <errno.h>
#include <linux/vyoma_supcmd.h>
#include <linux/vyoma_text.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vyoma.h>

#include "../random.h"
#include "books.h"

#define KILLS 10 /* in each wave */
#define DRIVER TALKERS /* as a name */

static struct account {
	char name[8];
	bool down; /* killed, and not to be restarted before the wave ends */
	unsigned int kills, downs, spawn_events, death_events;
	__u64 last_killed;
} accounts[TALKERS + 1];

static struct ledger *ledger;
static int admin, endpoint, watcher;
static unsigned int patience_secs, daemon_kills;
static pid_t vyomad;

static int open_endpoint(const char *name)
{
	struct vyoma_register reg = { .flags = VYOMA_APP_STDIO, .inbox = VYOMA_INBOX_MAX };
	int fd = open("/dev/vyoma", O_RDWR | O_CLOEXEC);

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	if (fd < 0 || (*name && ioctl(fd, VYOMA_IOC_REGISTER, &reg)))
		err(1, "cannot open an endpoint");
	return fd;
}

/* Returns false if there is nothing to read. */
static bool receive(int fd, char *text, size_t size)
{
	struct vyoma_io io = { (uintptr_t)text, size - 1, VYOMA_IO_NOWAIT };
	int len = ioctl(fd, VYOMA_IOC_RECEIVE, &io);

	text[len > 0 ? len : 0] = '\0';
	return len > 0;
}

static struct vyoma_status status_of(const struct account *account)
{
	struct vyoma_status status = {};

	snprintf(status.name, sizeof(status.name), "%s", account->name);
	if (ioctl(admin, VYOMA_IOC_STATUS, &status))
		err(1, "%s has no status", account->name);
	return status;
}

/* A short nap in a wait that began at @since. */
static void bear_with(time_t since, const char *what, const char *name)
{
	if (time(NULL) - since > patience_secs)
		errx(1, "gave up waiting for %s %s", what, name);
	usleep(10000);
}

static void command(enum vyoma_op op, const char *name)
{
	struct vyoma_cmd cmd = { .op = op, .core = VYOMA_CMD_ANY_CORE };
	char reply[512] = "";
	__u8 bytes[VYOMA_CMD_MAX];
	time_t since = time(NULL);

	vyoma_name_parse(&cmd.name, name, strlen(name));
	while (vyoma_command(bytes, vyoma_cmd_encode(bytes, &cmd), reply, sizeof(reply) - 1,
			     (int)patience_secs * 1000) < 1 ||
	       reply[0] != VYOMA_REPLY_OK)
		bear_with(since, "vyomad:", reply + 1);
}

static void start_daemon(void)
{
	vyomad = fork();
	if (vyomad)
		return;
	setpriority(PRIO_PROCESS, 0, 0);
	execlp("vyomad", "vyomad", "--config", "etc", "--state", "state", "--logs", "logs", NULL);
	err(1, "cannot run vyomad");
}

static void enter_copies(void)
{
	char text[256 * LINE_SIZE + 1];

	while (receive(endpoint, text, sizeof(text)))
		for (const char *line = text; *line; line += LINE_SIZE)
			books_enter_copy(line);
}

/* How many of a sender's lines the kernel has counted as dropped or as unheard. */
static unsigned int counted(const struct account *account)
{
	struct vyoma_status status = status_of(account);
	struct vyoma_usage usage = {};
	unsigned int lines = 0;

	snprintf(usage.name, sizeof(usage.name), "%s", account->name);
	if (ioctl(admin, VYOMA_IOC_USAGE, &usage))
		err(1, "%s has no usage", account->name);
	/* A talker journals each read whole, so a line that was in its buffer counts as delivered. */
	for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
		lines += reason == VYOMA_DROP_BUFFERED ? 0 : status.dropped_out[reason];
	return lines + usage.unheard;
}

/* Returns what is still under way, and for whom, or NULL. */
static const char *unsettled(const char **name)
{
	static const struct account referee = { "referee" };

	books_enter_journals(ledger);
	for (unsigned int i = 0; i <= REFEREE; i++) {
		const struct account *account = i == REFEREE ? &referee : &accounts[i];
		unsigned int lines = counted(account);

		/* Answers may still be sent, and each is counted only after its copy has come. */
		enter_copies();
		*name = account->name;
		if (lines > books_unread(i))
			errx(1, "%u lines of %s are unread, but %u are counted", books_unread(i),
			     *name, lines);
		if (lines < books_unread(i))
			return "a lost line that was sent by";
		if (HOLDS(i) && books_owed(i))
			return "a lost line that was sent to";
		if (!account->down && books_open_calls(i))
			return "the outcome of a call by";
	}
	return NULL;
}

static struct account *account_of(const char *name)
{
	if (!strncmp(name, accounts[DRIVER].name, strlen(accounts[DRIVER].name)))
		return &accounts[DRIVER];
	return name[0] == 't' ? &accounts[strtoul(name + 1, NULL, 10) % TALKERS] : NULL;
}

/* Counts deaths as a watcher is told of them, and as the record has them. */
static void enter_deaths(void)
{
	static unsigned long long last;
	static char text[1 << 18];
	FILE *events = fopen("/sys/kernel/vyoma/events", "re");
	struct account *account;
	char kind[32], name[256];

	while (receive(watcher, text, sizeof(text)))
		for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
			if (sscanf(line, VYOMA_LINE_SYSTEM "down:%255s", name) == 1 &&
			    !strstr(line, "how=none"))
				account_of(name)->downs++;
	while (events && fgets(text, sizeof(text), events)) {
		if (strtoull(text, NULL, 10) <= last ||
		    sscanf(text, "%*s %*s %31s %255s", kind, name) != 2)
			continue;
		last = strtoull(text, NULL, 10);
		account = account_of(name);
		if (account) {
			account->spawn_events += !strcmp(kind, "spawn");
			account->death_events += !strcmp(kind, "death");
		}
	}
	if (!events || fclose(events))
		err(1, "cannot read the events");
}

static void kill_talker(unsigned int talker)
{
	struct account *account = &accounts[talker];
	struct vyoma_status status = status_of(account);

	if (status.state != VYOMA_STATE_READY || status.id == account->last_killed ||
	    kill((pid_t)status.pid, SIGKILL))
		return;
	account->last_killed = status.id;
	account->kills++;
	account->down = !HOLDS(talker);
}

static void run_until(unsigned int number)
{
	time_t since = time(NULL);

	while (ledger->next < number) {
		bear_with(since, "the talkers", "to send");
		enter_copies();
	}
}

/* Waits until nothing more can be sent, and then until every line has met its fate. */
static void settle(void)
{
	const char *what, *name;
	time_t since = time(NULL);

	for (unsigned int i = 0; i < TALKERS; i++)
		while (status_of(&accounts[i]).deaths < accounts[i].kills ||
		       (!accounts[i].down &&
			(ledger->busy[i] || status_of(&accounts[i]).state != VYOMA_STATE_READY)))
			bear_with(since, "the last line of", accounts[i].name);
	enter_copies();
	while ((what = unsettled(&name)))
		bear_with(since, what, name);
}

static void wave(unsigned int index)
{
	unsigned int size = LINES / WAVES, outage = below(2 * KILLS);
	char text[MESSAGE_SIZE];

	ledger->limit += size;
	for (unsigned int i = 0; i < TALKERS; i++)
		if (write(endpoint, text,
			  ledger_message(text, REFEREE, i, LINES + index * TALKERS + i)) < 0)
			err(1, "cannot wake %s", accounts[i].name);
	for (unsigned int i = 0; i < KILLS; i++) {
		run_until(index * size + i * (size / KILLS) + below(size / KILLS));
		kill_talker(below(TALKERS));
		if (!vyomad && below(2))
			start_daemon();
		if (i == outage) {
			kill(vyomad, SIGKILL);
			waitpid(vyomad, NULL, 0);
			vyomad = 0;
			daemon_kills++;
		}
	}
	run_until(ledger->limit);
	if (!vyomad)
		start_daemon();
	settle();
	for (struct account *account = accounts; account < accounts + TALKERS; account++) {
		if (!account->down)
			continue;
		command(VYOMA_OP_START_READY, account->name);
		account->down = false;
	}
	enter_deaths();
}

static void report(void)
{
	unsigned int kills = 0, deaths = 0;

	for (struct account *account = accounts; account <= &accounts[DRIVER]; account++) {
		unsigned int lives = account == &accounts[DRIVER] ? account->spawn_events :
								    account->kills + 1;

		if (account->spawn_events != lives || account->death_events != lives ||
		    account->downs != lives || status_of(account).deaths != lives)
			errx(1,
			     "%s had %u lives, but %u spawns, %u deaths, %u notices, and counts %u",
			     account->name, lives, account->spawn_events, account->death_events,
			     account->downs, status_of(account).deaths);
		kills += account->kills;
		deaths += lives;
	}
	books_close(ledger);
	printf("drops:");
	for (int reason = 1; reason < VYOMA_DROP_COUNT; reason++) {
		unsigned int dropped = 0;

		for (int i = 0; i < TALKERS; i++)
			dropped += status_of(&accounts[i]).dropped_out[reason];
		if (dropped)
			printf(" %s=%u", vyoma_drop_word(reason), dropped);
	}
	printf("\nkilled: %u apps, the daemon %u times\n", kills, daemon_kills);
	printf("deaths: %u, of which %u a driver's, each told once\n", deaths,
	       accounts[DRIVER].downs);
}

int main(void)
{
	int file = open("shared/ledger", O_RDWR | O_CLOEXEC), status;
	const char *name;

	if (posix_fallocate(file, 0, sizeof(*ledger)))
		errx(2, "run it with 'make chaos'");
	ledger = ledger_map("shared/ledger");
	patience_secs = 300 * strtoul(getenv("VYOMA_SLOWDOWN") ?: "1", NULL, 10);
	admin = open_endpoint("");
	endpoint = open_endpoint("referee");
	watcher = open_endpoint("watcher");
	for (unsigned int i = 0; i <= DRIVER; i++) {
		sprintf(accounts[i].name, i == DRIVER ? "meter" : "t%u", i);
		dprintf(watcher, "@supervisor: watch %s\n", accounts[i].name);
	}
	setpriority(PRIO_PROCESS, 0, -20);
	start_daemon();
	command(VYOMA_OP_BOOTED, "");
	settle();

	for (unsigned int i = 0; i < WAVES; i++)
		wave(i);
	command(VYOMA_OP_SHUTDOWN, "");
	if (waitpid(vyomad, &status, 0) < 0 || status)
		errx(1, "vyomad did not end well");
	if (unsettled(&name))
		errx(1, "the books of %s have changed", name);
	enter_deaths();
	report();
	return 0;
}
