// SPDX-License-Identifier: MIT
/* The peers' servers, each set up for speed on one box. None can be reached from another. */

#include <fcntl.h>

#include "bench.h"
#include "lib/base/files.h"
#include "lib/base/paths.h"

/* A Unix socket only, with no statistics, and no limit at which it would drop lines. */
#define MOSQUITTO_CONFIG              \
	"listener 0 %s\n"             \
	"allow_anonymous true\n"      \
	"persistence false\n"         \
	"sys_interval 0\n"            \
	"max_queued_messages 0\n"     \
	"connection_messages false\n" \
	"user root\n"

/* One small pool, where the default has 150 MB to clear at each start. */
#define ROUDI_CONFIG \
	"[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = 128\ncount = 1000\n"

/* Returns the path of the file. */
static char *configure(const struct server *server, const char *text)
{
	char *path = vyoma_format("%s/config", server->folder);
	__cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	must(vyoma_write_all(fd, text, strlen(text)));
	return path;
}

/* Runs @argv until its log has a whole line with @ready in it. Returns the text after @ready. */
static const char *launch(struct server *server, char *const *argv, const char *ready)
{
	__cleanup(closep) int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	static char log[4096];
	const char *found = NULL;
	size_t len = 0;
	int fds[2];

	make_pipe(fds, 0);
	server->pid = spawn(argv, null, fds[1], fds[1]);
	server->log = fds[0];
	close(fds[1]);
	while (!found || !strchr(found, '\n')) {
		ssize_t got = read(server->log, log + len, sizeof(log) - 1 - len);

		if (got <= 0)
			errx(1, "%s did not start: %.*s", argv[0], (int)len, log);
		len += got;
		log[len] = '\0';
		found = strstr(log, ready);
	}
	return found + strlen(ready);
}

static void start_mosquitto(struct server *server)
{
	__cleanup(freep) char *text = vyoma_format(MOSQUITTO_CONFIG, server->address);
	__cleanup(freep) char *config = configure(server, text);

	launch(server, (char *[]){ "./mosquitto", "-c", config, NULL }, " running");
}

/* On a free port, and without JetStream. With no garbage collection, bursts cost 4% less. */
static void start_nats(struct server *server)
{
	char *argv[] = { "env", "GOGC=off", "./nats-server", "--addr", "127.0.0.1", "--port",
			 "-1",	NULL };
	const char *port = launch(server, argv, "client connections on 127.0.0.1:");

	snprintf(server->address, sizeof(server->address), "nats://127.0.0.1:%ld",
		 strtol(port, NULL, 10));
}

/* RouDi only introduces the talkers. With no monitoring, they need no thread for keep-alives. */
static void start_roudi(struct server *server)
{
	__cleanup(freep) char *config = configure(server, ROUDI_CONFIG);

	launch(server, (char *[]){ "iox-roudi", "-m", "off", "-c", config, NULL }, "is ready");
}

void server_start(struct server *server, enum carrier carrier)
{
	*server = (struct server){ .folder = "/tmp/vyoma-bench-XXXXXX", .log = -1 };
	if (!mkdtemp(server->folder))
		err(1, "%s", server->folder);
	snprintf(server->address, sizeof(server->address), "%s/socket", server->folder);
	if (carrier == MOSQUITTO) {
		start_mosquitto(server);
	} else if (carrier == NATS) {
		start_nats(server);
	} else if (carrier == ICEORYX) {
		start_roudi(server);
	} else if (carrier == DBUS) {
		server->pid = broker_start();
		snprintf(server->address, sizeof(server->address), "%s", BUS_ADDRESS);
	}
}

void server_stop(struct server *server)
{
	if (server->pid)
		end(server->pid);
	closep(&server->log);
	vyoma_remove_tree(server->folder);
}
