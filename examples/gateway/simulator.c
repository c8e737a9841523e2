// SPDX-License-Identifier: MIT
/* Plays the meter with libmodbus. Its stdin is the far end of the serial line, open both ways. */

#include <errno.h>
#include <modbus/modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char *end;
	unsigned long watts = strtoul(argc == 2 ? argv[1] : "none", &end, 10);
	uint16_t registers[2] = { 2304, watts }; /* the first is in tenths of a volt */
	modbus_mapping_t map = { .nb_input_registers = 2, .tab_input_registers = registers };
	uint8_t request[MODBUS_RTU_MAX_ADU_LENGTH];
	modbus_t *bus;
	int len;

	if (*end || watts > UINT16_MAX) {
		fputs("usage: simulator WATTS <>WIRE, with WATTS from 0 to 65535\n", stderr);
		return 2;
	}
	/* QEMU's wire is no terminal, so modbus_connect() could not set it up. */
	bus = modbus_new_rtu("stdin", 9600, 'N', 8, 1);
	if (bus && !modbus_set_slave(bus, 1) && !modbus_set_socket(bus, STDIN_FILENO)) {
		/* Like a real meter, it passes over a request that is damaged or cut short. */
		do {
			len = modbus_receive(bus, request);
			if (len > 0)
				len = modbus_reply(bus, request, len, &map);
		} while (len >= 0 || errno == ETIMEDOUT || errno > MODBUS_ENOBASE);
	}
	fprintf(stderr, "simulator: %s\n", modbus_strerror(errno));
	return 1;
}
