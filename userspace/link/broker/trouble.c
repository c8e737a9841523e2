// SPDX-License-Identifier: MIT

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <stdarg.h>

#include "link/broker/trouble.h"

bool trouble_set(struct trouble *trouble, const char *cause, const char *format, ...)
{
	va_list args;

	if (trouble->cause)
		return false;
	trouble->cause = cause;
	va_start(args, format);
	vsnprintf(trouble->detail, sizeof(trouble->detail), format, args);
	va_end(args);
	return false;
}

bool trouble_of_socket(struct trouble *trouble, int error)
{
	if (error == ETIMEDOUT || error == EAGAIN)
		return trouble_set(trouble, "timeout",
				   "the broker has stopped answering: check the network");
	if (!error || error == ECONNRESET || error == EPIPE)
		return trouble_set(trouble, "closed",
				   "the broker has closed the connection: its log may say why");
	return trouble_set(trouble, "unreachable", "the connection has broken: %s",
			   strerror(error));
}

bool trouble_of_reason(struct trouble *trouble, int reason)
{
	const char *words = mosquitto_reason_string(reason);

	switch (reason) {
	case MQTT_RC_BAD_USERNAME_OR_PASSWORD:
	case MQTT_RC_NOT_AUTHORIZED:
	case MQTT_RC_BANNED:
	case MQTT_RC_BAD_AUTHENTICATION_METHOD:
	case MQTT_RC_CLIENTID_NOT_VALID:
		return trouble_set(
			trouble, "login",
			"the broker refuses the login (%s): check user, password_file and cert",
			words);
	case MQTT_RC_SESSION_TAKEN_OVER:
		return trouble_set(
			trouble, "taken-over",
			"another client has this box's name: give each box a name of its own");
	case MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION:
	case MQTT_RC_QOS_NOT_SUPPORTED:
	case MQTT_RC_RETAIN_NOT_SUPPORTED:
		return trouble_set(trouble, "unsupported",
				   "the broker says \"%s\": use one with MQTT 5 and QoS 1", words);
	default:
		return trouble_set(trouble, "closed",
				   "the broker has ended the connection (%s): its log may say why",
				   words);
	}
}
