// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <mqtt_protocol.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "link/broker/wire.h"

#define CHUNK (16 * 1024) /* one TLS record */
#define HANDSHAKE_SECS 20
#define RECEIVE_WINDOW 64
/* A broker that only ignores the window sends fewer than this between two of our writes. */
#define UNANSWERED_MAX 16384
#define PASSWORD_FILE_MAX 65535

struct wire *wire_new(const struct broker_settings *settings)
{
	struct wire *wire = vyoma_need(calloc(1, sizeof(*wire)));
	char visitor[24];

	snprintf(visitor, sizeof(visitor), "vyoma%08x%08x", arc4random(), arc4random());
	wire->network = wire->library = -1;
	wire->client = vyoma_need(mosquitto_new(settings->box ?: visitor, !settings->box, NULL));
	mosquitto_int_option(wire->client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
	mosquitto_int_option(wire->client, MOSQ_OPT_TCP_NODELAY, 1);
	mosquitto_int_option(wire->client, MOSQ_OPT_RECEIVE_MAXIMUM, RECEIVE_WINDOW);
	mosquitto_int_option(wire->client, MOSQ_OPT_SEND_MAXIMUM, BROKER_WINDOW_MAX);
	/* It then writes only in mosquitto_loop_write(). */
	mosquitto_threaded_set(wire->client, true);
	return wire;
}

void wire_free(struct wire *wire)
{
	mosquitto_destroy(wire->client);
	SSL_free(wire->ssl);
	closep(&wire->network);
	closep(&wire->library);
	buffer_clear(&wire->incoming.body);
	buffer_clear(&wire->received);
	buffer_clear(&wire->unsent);
	buffer_clear(&wire->acks);
	free(wire);
}

/* The password is the first line that is not empty, however the editor ended it. */
static bool log_in(struct wire *wire, const struct broker_settings *settings)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob file = {};
	const char *path = settings->password_file, *user = settings->user;
	char *password = NULL;

	if (path) {
		if (vyoma_file_read(&file, path, PASSWORD_FILE_MAX))
			return trouble_set(&wire->trouble, "credentials", "%s", vyoma_error());
		password = file.data;
		if (!strncmp(password, VYOMA_BOM, strlen(VYOMA_BOM)))
			password += strlen(VYOMA_BOM);
		password += strspn(password, "\r\n");
		if (!*password || strlen(file.data) != file.len)
			return trouble_set(&wire->trouble, "credentials",
					   "%s has no password: save it there as a line of UTF-8",
					   path);
		password[strcspn(password, "\r\n")] = '\0';
		user = user ?: settings->box;
	}
	return !mosquitto_username_pw_set(wire->client, user, password) ||
	       trouble_set(&wire->trouble, "credentials", "MQTT does not allow that user name");
}

static bool open_socket(struct wire *wire, const struct broker_settings *settings)
{
	mosquitto_property *properties = NULL;
	int result, error;

	if (settings->box)
		mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
					     UINT32_MAX);
	result = mosquitto_connect_bind_v5(wire->client, settings->host, settings->port,
					   WIRE_KEEP_ALIVE_SECS, NULL, properties);
	error = errno;
	mosquitto_property_free_all(&properties);
	if (result == MOSQ_ERR_EAI)
		return trouble_set(&wire->trouble, "dns",
				   "cannot look up %s (%s): check the name and the network",
				   settings->host, gai_strerror(error));
	return !result ||
	       trouble_set(&wire->trouble, "unreachable",
			   "cannot connect to %s, port %u (%s): check the broker and the network",
			   settings->host, settings->port,
			   result == MOSQ_ERR_ERRNO ? strerror(error) : mosquitto_strerror(result));
}

static bool step_in(struct wire *wire)
{
	int own = mosquitto_socket(wire->client), pair[2];
	bool done;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair))
		return trouble_of_socket(&wire->trouble, errno);
	wire->library = pair[0];
	wire->network = fcntl(own, F_DUPFD_CLOEXEC, 0);
	done = (wire->network >= 0 && dup3(pair[1], own, O_CLOEXEC) >= 0) ||
	       trouble_of_socket(&wire->trouble, errno);
	close(pair[1]);
	return done;
}

bool wire_dial(struct wire *wire, const struct broker_settings *settings)
{
	const struct timeval patience = { HANDSHAKE_SECS };

	if (!log_in(wire, settings) || !open_socket(wire, settings) || !step_in(wire))
		return false;
	if (!settings->tls)
		return true;
	setsockopt(wire->network, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(wire->network, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	fcntl(wire->network, F_SETFL, 0);
	wire->ssl = tls_connect(wire->network, settings, &wire->trouble);
	fcntl(wire->network, F_SETFL, O_NONBLOCK);
	return wire->ssl;
}

/* Returns how many bytes a read or a write that returned @result has moved. */
static size_t moved(struct wire *wire, ssize_t result, struct trouble *trouble)
{
	if (result > 0)
		return result;
	if (!wire->ssl) {
		if (!result || (errno != EAGAIN && errno != EINTR))
			trouble_of_socket(trouble, result ? errno : 0);
		return 0;
	}
	switch (SSL_get_error(wire->ssl, (int)result)) {
	case SSL_ERROR_WANT_READ:
	case SSL_ERROR_WANT_WRITE:
		break;
	case SSL_ERROR_ZERO_RETURN:
		trouble_of_socket(trouble, 0);
		break;
	default:
		tls_explain(wire->ssl, trouble);
	}
	return 0;
}

static bool not_mqtt(struct wire *wire)
{
	return trouble_set(&wire->trouble, "protocol",
			   "what the broker sends is not MQTT 5: check its port and scheme");
}

static void feed_library(struct wire *wire)
{
	ssize_t len = write(wire->library, buffer_data(&wire->received), wire->received.len);
	int unread;

	if (len < 0) {
		trouble_of_socket(&wire->trouble, errno);
		return;
	}
	buffer_take(&wire->received, len);
	do {
		if (mosquitto_loop_read(wire->client, 1))
			not_mqtt(wire);
	} while (!wire->trouble.cause &&
		 !ioctl(mosquitto_socket(wire->client), FIONREAD, &unread) && unread);
}

/* A broker makes a TLS record of each PUBACK, and the library takes many as cheaply as one. */
static size_t read_chunk(struct wire *wire, char chunk[CHUNK], struct trouble *trouble)
{
	size_t len = 0, more;

	if (!wire->ssl)
		return moved(wire, read(wire->network, chunk, CHUNK), trouble);
	do {
		more = moved(wire, SSL_read(wire->ssl, chunk + len, (int)(CHUNK - len)), trouble);
		len += more;
	} while (more && len < CHUNK && SSL_has_pending(wire->ssl));
	return len;
}

bool wire_receive(struct wire *wire)
{
	struct trouble ending = {};
	char chunk[CHUNK];
	size_t len = read_chunk(wire, chunk, &ending);

	/* A topic has at most 64 KiB, so a PUBLISH that is cut is still too long to be delivered. */
	if (!frames_cut(&wire->incoming, &wire->received, chunk, len, 2 * BROKER_PACKET_MAX))
		return not_mqtt(wire);
	if (wire->incoming.messages > wire->answered + UNANSWERED_MAX)
		return trouble_set(&wire->trouble, "protocol",
				   "the broker sends far past our Receive Maximum: check it");
	while (wire->received.len && !wire->trouble.cause)
		feed_library(wire);
	/* Only now, since the broker's last packet may say why it has hung up. */
	if (ending.cause && !wire->trouble.cause)
		wire->trouble = ending;
	return len && !wire->trouble.cause &&
	       (wire->ssl ? SSL_has_pending(wire->ssl) : len == sizeof(chunk));
}

/* Returns whether the library may have more. */
static bool drain_library(struct wire *wire)
{
	char chunk[CHUNK];
	ssize_t len;

	if (mosquitto_want_write(wire->client))
		mosquitto_loop_write(wire->client, 1);
	len = read(wire->library, chunk, sizeof(chunk));
	if (len <= 0)
		return false;
	frames_sort(&wire->outgoing, &wire->unsent, &wire->acks, chunk, len);
	return len == sizeof(chunk) || mosquitto_want_write(wire->client);
}

/* Returns whether the socket took all. */
static bool write_unsent(struct wire *wire)
{
	while (wire->unsent.len) {
		const char *data = buffer_data(&wire->unsent);
		ssize_t done = wire->ssl ? SSL_write(wire->ssl, data, (int)wire->unsent.len) :
					   write(wire->network, data, wire->unsent.len);

		/* A broker that has hung up may have said why, and the next read finds that. */
		if (done <= 0 && (errno == EPIPE || errno == ECONNRESET)) {
			ERR_clear_error();
			return false;
		}
		if (!moved(wire, done, &wire->trouble))
			return false;
		buffer_take(&wire->unsent, done);
	}
	return true;
}

void wire_send(struct wire *wire, bool with_acks)
{
	for (bool more = true; write_unsent(wire) && more;) {
		more = drain_library(wire);
		if (with_acks && frames_between(&wire->outgoing)) {
			buffer_add(&wire->unsent, buffer_data(&wire->acks), wire->acks.len);
			buffer_take(&wire->acks, wire->acks.len);
			wire->answered = wire->outgoing.acks;
		}
	}
}
