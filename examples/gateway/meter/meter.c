// SPDX-License-Identifier: MIT
/* Polls a Modbus RTU meter each second. Its readings become "unknown" after 3 s with no answer. */

#include <stdio.h>
#include <string.h>

#define DATA "VYOMA_DEVICE:data:"
/* Unit 1, read input registers, from address 0, two of them; and the CRC. */
#define REQUEST "01 04 0000 0002 71cb"

static char voltage[16] = "unknown", power[16] = "unknown";

/* Over a whole frame, with its own CRC at the end, this gives 0. */
static unsigned int crc(const unsigned char *frame, size_t len)
{
	unsigned int sum = 0xffff;

	for (size_t i = 0; i < len; i++) {
		sum ^= frame[i];
		for (int bit = 0; bit < 8; bit++)
			sum = sum & 1 ? sum >> 1 ^ 0xa001 : sum >> 1;
	}
	return sum;
}

/* An answer is the unit, the function, a count of 4 bytes, tenths of a volt, watts, and the CRC. */
static int parse(const char *hex)
{
	unsigned char frame[10];
	size_t len = 0;

	while (len < sizeof(frame) && sscanf(hex + 2 * len, "%2hhx", &frame[len]) == 1)
		len++;
	if (len != 9 || memcmp(frame, "\x01\x04\x04", 3) != 0 || crc(frame, len))
		return 0;
	snprintf(voltage, sizeof(voltage), "%.1f", (frame[3] << 8 | frame[4]) / 10.0);
	snprintf(power, sizeof(power), "%d", frame[5] << 8 | frame[6]);
	return 1;
}

static void publish(void)
{
	printf("@/meter/voltage: %s\n@/meter/power: %s\n", voltage, power);
}

int main(void)
{
	char *line = NULL;
	size_t size = 0;

	puts("@supervisor: every 1000 poll");
	puts("@supervisor: after 3000 silent");
	while (getline(&line, &size, stdin) > 0) {
		if (!strcmp(line, "VYOMA_TIMER:poll\n")) {
			puts("@device: " REQUEST);
		} else if (strstr(line, DATA) == line && parse(line + strlen(DATA))) {
			puts("@supervisor: after 3000 silent"); /* this replaces the running timer */
			publish();
		} else if (strstr(line, DATA) == line) {
			printf("warning: not a reading: %s", line + strlen(DATA));
		} else if (!strcmp(line, "VYOMA_TIMER:silent\n")) {
			strcpy(voltage, "unknown");
			strcpy(power, "unknown");
			publish();
		} else if (!strcmp(line, "voltage\n")) {
			printf("@reply: %s\n", voltage);
		} else if (!strcmp(line, "power\n")) {
			printf("@reply: %s\n", power);
		} else if (strstr(line, "VYOMA_") != line) {
			puts("@reply: error: ask for voltage or power");
		}
	}
	return 0;
}
