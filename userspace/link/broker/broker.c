// SPDX-License-Identifier: MIT
/*
 * The life of a connection. Each has a client of libmosquitto's to itself, so that the library
 * keeps nothing to send again. A connection is only ever ended from a timer or a watch, never from
 * within one of the library's callbacks.
 */

#include <mqtt_protocol.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sys/param.h>

#include "link/base/backoff.h"
#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/base/output.h"
#include "link/broker/flight.h"
#include "link/broker/subscriptions.h"
#include "link/broker/wire.h"

#define STOP_MS 1000
#define STEADY_MS 10000 /* a connection that lasts this long ends the backoff */
#define OUTPUT_MAX (1 << 20)
#define READS_IN_A_TURN 8

static void dial(void *data);
static void send_due(void *data);
static void receive_due(void *data);
static void keep_alive(void *data);
static void subscribe_again(void *data);
static void stop_now(void *data);
static void socket_ready(void *data, short revents);

static struct broker_settings settings;
static struct broker_state state = { .cause = "connecting",
				     .detail = "the first attempt has not ended yet" };
static struct broker_listener *listeners;
static unsigned int failures;
static struct timer dial_timer = { dial }, send_timer = { send_due }, stop_timer = { stop_now };
static struct timer receive_timer = { receive_due }, alive_timer = { keep_alive };
static struct timer subscribe_timer = { subscribe_again };
static struct watch watch = { socket_ready };
static void (*on_stopped)(void);
static bool running;

static struct {
	char *topic;
	struct buffer payload;
	bool retain;
	uint32_t expiry_secs;
} will;

static struct connection {
	struct wire *wire; /* NULL until the handshake is over */
	bool accepted, said_goodbye;
	uint16_t keep_alive_secs;
	int64_t heard_ms, spoke_ms;
	int fatal_refusal; /* why the broker hung up, if that was for a publication */
	struct trouble warning;
	unsigned int subscribe_failures, unsubscribing;
	void (*unsubscribed)(void);
} now;

static void set_state(bool up, const struct trouble *trouble)
{
	const char *cause = trouble->cause ?: "";

	/* An operator's program says it in its own words. */
	if (settings.box && running && (up != state.up || strcmp(cause, state.cause) != 0))
		note("%s%s%s", up ? "connected" : "not connected", *cause ? ": " : "",
		     trouble->detail);
	if (up == state.up && !strcmp(cause, state.cause) && !strcmp(trouble->detail, state.detail))
		return;
	if (up != state.up)
		state.since_ms = loop_now();
	state.up = up;
	state.cause = cause;
	memcpy(state.detail, trouble->detail, sizeof(state.detail));
	status_changed();
}

static void hang_up(void)
{
	struct connection old = now;
	void (*stopped)(void) = on_stopped;

	if (state.up && loop_now() - state.since_ms >= STEADY_MS)
		failures = 0;
	now = (struct connection){};
	loop_watch(&watch, -1, 0);
	timer_cancel(&alive_timer);
	timer_cancel(&subscribe_timer);
	if (stopped)
		running = false;
	set_state(false, running ? &old.wire->trouble :
				   &(struct trouble){ "stopped", "the link has been stopped" });
	if (old.wire)
		wire_free(old.wire);
	flight_abandon(old.fatal_refusal);
	if (stopped) {
		timer_cancel(&dial_timer);
		timer_cancel(&stop_timer);
		on_stopped = NULL;
		stopped();
		return;
	}
	timer_set(&dial_timer, loop_now() + backoff_ms(&failures));
	for (struct broker_listener *one = listeners; one; one = one->next)
		if (one->down)
			one->down(one->data);
}

static void on_connack(struct mosquitto *client, void *data, int reason, int flags,
		       const mosquitto_property *properties)
{
	uint8_t qos = 1, numbered = 1;
	uint16_t window = UINT16_MAX;
	uint32_t largest = UINT32_MAX;

	mosquitto_property_read_int16(properties, MQTT_PROP_RECEIVE_MAXIMUM, &window, false);
	mosquitto_property_read_int32(properties, MQTT_PROP_MAXIMUM_PACKET_SIZE, &largest, false);
	mosquitto_property_read_byte(properties, MQTT_PROP_MAXIMUM_QOS, &qos, false);
	mosquitto_property_read_byte(properties, MQTT_PROP_SUBSCRIPTION_ID_AVAILABLE, &numbered,
				     false);
	mosquitto_property_read_int16(properties, MQTT_PROP_SERVER_KEEP_ALIVE, &now.keep_alive_secs,
				      false);
	/* With no acknowledgements, nothing could safely leave the spool. */
	if (reason || !qos || now.accepted) {
		trouble_of_reason(&now.wire->trouble, reason	  ?:
							      qos ? MQTT_RC_PROTOCOL_ERROR :
								    MQTT_RC_QOS_NOT_SUPPORTED);
		return;
	}
	now.accepted = true;
	flight_reset(window, largest);
	subscriptions_reset(numbered);
	timer_soon(&alive_timer);
}

static void on_disconnect(struct mosquitto *client, void *data, int reason)
{
	/* The smaller numbers are the library's own errors, which its callers get too. */
	if (reason < MQTT_RC_UNSPECIFIED)
		return;
	if (broker_refuses_for_good(reason) && !flight_is_empty()) {
		now.fatal_refusal = reason;
		trouble_set(&now.wire->trouble, "publish-refused",
			    "the broker hangs up on a message (%s): check its rule and its limits",
			    mosquitto_reason_string(reason));
	}
	trouble_of_reason(&now.wire->trouble, reason);
}

static void on_puback(struct mosquitto *client, void *data, int mid, int reason,
		      const mosquitto_property *properties)
{
	flight_acknowledged(mid, reason);
}

/* A refusal may pass, or the broker's rule may be mended, while the connection lasts for months. */
static void subscribe_again(void *data)
{
	if (!now.said_goodbye && !now.wire->trouble.cause)
		subscriptions_retry(now.wire->client, settings.prefix);
	timer_soon(&send_timer);
}

static void on_suback(struct mosquitto *client, void *data, int mid, int len, const int *reasons)
{
	const char *refused;

	if (!subscriptions_answered(mid, len ? *reasons : MQTT_RC_UNSPECIFIED))
		return;
	refused = subscriptions_refused();
	now.warning = (struct trouble){};
	if (refused)
		trouble_set(&now.warning, "subscribe-refused",
			    "the broker refuses a subscription to %s/%s: check its rule",
			    settings.prefix, refused);
	if (refused && !timer_is_set(&subscribe_timer))
		timer_set(&subscribe_timer, loop_now() + backoff_ms(&now.subscribe_failures));
	if (state.up)
		set_state(true, &now.warning);
}

static void on_unsuback(struct mosquitto *client, void *data, int mid)
{
	if (now.unsubscribing && !--now.unsubscribing)
		now.unsubscribed();
}

static void announce(void)
{
	count("connections", 1);
	set_state(true, &now.warning);
	for (struct broker_listener *one = listeners; one; one = one->next)
		if (one->up)
			one->up(one->data);
}

static void on_message(struct mosquitto *client, void *data,
		       const struct mosquitto_message *message,
		       const mosquitto_property *properties)
{
	/* A session's waiting messages come before the SUBACKs, and a handler may want to answer. */
	if (!state.up && !now.wire->trouble.cause) {
		subscriptions_send(client, settings.prefix);
		announce();
	}
	subscriptions_deliver(message, properties, settings.prefix);
}

/* Without a property, Mochi MQTT overlooks the reason code, and so publishes no will. */
static void say_goodbye(struct wire *wire)
{
	mosquitto_property *properties = NULL;

	now.said_goodbye = true;
	mosquitto_property_add_string(&properties, MQTT_PROP_REASON_STRING, "stopped");
	mosquitto_disconnect_v5(wire->client, MQTT_RC_DISCONNECT_WITH_WILL_MSG, properties);
	mosquitto_property_free_all(&properties);
	wire_send(wire, true);
}

static void send_due(void *data)
{
	struct wire *wire = now.wire;
	int reading = output_waiting() < OUTPUT_MAX ? POLLIN : POLLRDHUP;

	if (!wire)
		return;
	if (now.accepted && !wire->trouble.cause)
		subscriptions_send(wire->client, settings.prefix);
	if (mosquitto_want_write(wire->client) && !wire->acks.len)
		now.spoke_ms = loop_now();
	if (!wire->trouble.cause)
		wire_send(wire, !output_waiting());
	if (on_stopped && !now.said_goodbye && flight_is_empty() && !output_waiting() &&
	    !wire->unsent.len)
		say_goodbye(wire);
	if (wire->trouble.cause)
		hang_up();
	else
		loop_watch(&watch, wire->network,
			   (short)(reading | (wire->unsent.len ? POLLOUT : 0)));
}

static void receive_due(void *data)
{
	bool more = true;

	if (!now.wire)
		return;
	for (int i = 0; i < READS_IN_A_TURN && more; i++)
		more = wire_receive(now.wire);
	now.heard_ms = loop_now();
	if (now.accepted && !state.up && !now.wire->trouble.cause) {
		subscriptions_send(now.wire->client, settings.prefix);
		if (subscriptions_settled())
			announce();
	}
	/* TLS may hold bytes that poll() cannot see. */
	if (more && output_waiting() < OUTPUT_MAX)
		timer_set(&receive_timer, loop_now() + 1);
	timer_soon(&send_timer);
}

static void socket_ready(void *data, short revents)
{
	if (revents & ~POLLOUT)
		receive_due(NULL);
	timer_soon(&send_timer);
}

static void output_written(void)
{
	if (now.wire && output_waiting() < OUTPUT_MAX && now.wire->ssl &&
	    SSL_has_pending(now.wire->ssl))
		timer_soon(&receive_timer);
	timer_soon(&send_timer);
}

/* libmosquitto pings a quiet broker, and gives it as long again to answer. It need not be polled. */
static void keep_alive(void *data)
{
	/* The library counts in whole seconds, from a little later than we do. */
	int64_t period = now.keep_alive_secs * 1000 + 100;

	if (!now.keep_alive_secs)
		return;
	if (loop_now() >= MIN(now.heard_ms, now.spoke_ms) + period) {
		if (mosquitto_loop_misc(now.wire->client))
			trouble_of_socket(&now.wire->trouble, ETIMEDOUT);
		timer_soon(&send_timer);
		if (!mosquitto_want_write(now.wire->client)) {
			timer_set(&alive_timer, loop_now() + period / 8);
			return;
		}
		now.heard_ms = now.spoke_ms = loop_now();
	}
	timer_set(&alive_timer, MIN(now.heard_ms, now.spoke_ms) + period);
}

static void dial_and_wait(void *wire)
{
	wire_dial(wire, &settings);
}

static void dialled(void *data)
{
	struct wire *wire = data;

	if (!running || now.wire) {
		wire_free(wire);
		return;
	}
	mosquitto_connect_v5_callback_set(wire->client, on_connack);
	mosquitto_disconnect_callback_set(wire->client, on_disconnect);
	mosquitto_publish_v5_callback_set(wire->client, on_puback);
	mosquitto_subscribe_callback_set(wire->client, on_suback);
	mosquitto_unsubscribe_callback_set(wire->client, on_unsuback);
	mosquitto_message_v5_callback_set(wire->client, on_message);
	now = (struct connection){ wire, .keep_alive_secs = WIRE_KEEP_ALIVE_SECS,
				   .heard_ms = loop_now(), .spoke_ms = loop_now() };
	timer_soon(&alive_timer);
	send_due(NULL);
}

static void dial(void *data)
{
	struct wire *wire = wire_new(&settings);

	if (will.topic) {
		__cleanup(freep) char *topic = vyoma_format("%s/%s", settings.prefix, will.topic);
		mosquitto_property *properties = NULL; /* which the client takes over */

		if (will.expiry_secs)
			mosquitto_property_add_int32(&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL,
						     will.expiry_secs);
		mosquitto_will_set_v5(wire->client, topic, (int)will.payload.len,
				      buffer_data(&will.payload), 1, will.retain, properties);
	}
	loop_offload(dial_and_wait, dialled, wire);
}

void broker_start(const struct broker_settings *given)
{
	/* The program may exit while a thread is still in a handshake. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	mosquitto_lib_init();
	signal(SIGPIPE, SIG_IGN);
	settings = *given;
	running = true;
	state.since_ms = loop_now();
	output_on_progress(output_written);
	timer_soon(&dial_timer);
}

static void stop_now(void *data)
{
	hang_up();
}

void broker_stop(void (*stopped)(void))
{
	on_stopped = stopped;
	timer_set(&stop_timer, state.up ? loop_now() + STOP_MS : 0);
	timer_soon(&send_timer);
}

const char *broker_box(void)
{
	return settings.box;
}

const struct broker_state *broker_state(void)
{
	return &state;
}

void broker_listen(struct broker_listener *listener)
{
	struct broker_listener **end = &listeners;

	while (*end)
		end = &(*end)->next;
	listener->next = NULL;
	*end = listener;
}

void broker_subscribe(const char *filter, enum broker_retained retained,
		      void (*handler)(const struct broker_message *message, void *data), void *data)
{
	subscriptions_add(filter, retained, handler, data);
	timer_soon(&send_timer);
}

void broker_filters(struct vyoma_strings *list)
{
	subscriptions_list(list, settings.prefix);
}

void broker_unsubscribe(const struct vyoma_strings *filters, void (*done)(void))
{
	now.unsubscribed = done;
	for (size_t i = 0; i < filters->count; i++)
		now.unsubscribing +=
			!mosquitto_unsubscribe(now.wire->client, NULL, filters->items[i]);
	timer_soon(&send_timer);
}

static bool can_publish(void)
{
	return state.up && !now.said_goodbye && !now.wire->trouble.cause;
}

void broker_follow(const char *filter)
{
	__cleanup(freep) char *whole = vyoma_format("%s/%s", settings.prefix, filter);

	if (can_publish())
		mosquitto_subscribe_v5(now.wire->client, NULL, whole, 0, MQTT_SUB_OPT_NO_LOCAL,
				       NULL);
	timer_soon(&send_timer);
}

void broker_unfollow(const char *filter)
{
	__cleanup(freep) char *whole = vyoma_format("%s/%s", settings.prefix, filter);

	if (can_publish())
		mosquitto_unsubscribe(now.wire->client, NULL, whole);
	timer_soon(&send_timer);
}

int broker_publish(const struct broker_publication *publication)
{
	if (!can_publish())
		return -ENOTCONN;
	timer_soon(&send_timer);
	return flight_publish(now.wire->client, settings.prefix, publication);
}

bool broker_has_room(void)
{
	return can_publish() && flight_has_room();
}

void broker_will(const char *topic, const void *payload, size_t len, bool retain,
		 uint32_t expiry_secs)
{
	free(will.topic);
	will.topic = vyoma_need(strdup(topic));
	will.retain = retain;
	will.expiry_secs = expiry_secs;
	buffer_clear(&will.payload);
	buffer_add(&will.payload, payload, len);
}
