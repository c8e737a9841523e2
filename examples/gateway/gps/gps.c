// SPDX-License-Identifier: MIT
/* Listens to an NMEA 0183 receiver. Its position becomes "unknown" after 3 s with no fix. */

#include <stdio.h>
#include <string.h>

#define DATA "VYOMA_DEVICE:data:"

static char position[64] = "unknown";

/* A sentence is "$TEXT*XX", where XX is the XOR of the bytes of TEXT, in hex. */
static int intact(const char *sentence)
{
	unsigned char sum = 0, given;
	const char *at = sentence + 1;

	while (*at && *at != '*')
		sum ^= *at++;
	return sscanf(at, "*%2hhx", &given) == 1 && given == sum;
}

/* Takes an RMC sentence whose status is A, for a fix. 5130.50 is 51 degrees and 30.5 minutes. */
static int parse(const char *sentence)
{
	double lat_minutes, lon_minutes;
	char north[2], east[2];
	int lat, lon;

	if (sscanf(sentence, "$%*2[A-Z]RMC,%*[0-9.],A,%2d%lf,%1[NS],%3d%lf,%1[EW]", &lat,
		   &lat_minutes, north, &lon, &lon_minutes, east) != 6 ||
	    !intact(sentence))
		return 0;
	snprintf(position, sizeof(position), "%.5f,%.5f",
		 (lat + lat_minutes / 60) * (*north == 'N' ? 1 : -1),
		 (lon + lon_minutes / 60) * (*east == 'E' ? 1 : -1));
	return 1;
}

int main(void)
{
	char *line = NULL;
	size_t size = 0;

	puts("@supervisor: after 3000 lost");
	while (getline(&line, &size, stdin) > 0) {
		if (strstr(line, DATA) == line && parse(line + strlen(DATA))) {
			puts("@supervisor: after 3000 lost"); /* this replaces the running timer */
			printf("@/gps/position: %s\n", position);
		} else if (!strcmp(line, "VYOMA_TIMER:lost\n")) {
			strcpy(position, "unknown");
			printf("@/gps/position: %s\n", position);
		} else if (strstr(line, "VYOMA_") != line) {
			printf("@reply: %s\n", position);
		}
	}
	return 0;
}
