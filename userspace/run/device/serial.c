// SPDX-License-Identifier: MIT
/* Sets a serial port up. It uses the kernel's termios2, which alone can hold any rate. */

#include <asm/termbits.h>
#include <linux/serial.h>
#include <sys/ioctl.h>

#include "run/device/serial.h"

#define FORMAT_BITS (CSIZE | PARENB | PARODD | CMSPAR | CSTOPB | CRTSCTS)

/* A rate that has a code gets that, which is all that stty and the C library can read. */
static tcflag_t rate_code(uint32_t baud)
{
	static const uint32_t low[] = { 0,   50,   75,	 110,  134,  150,  200,	  300,
					600, 1200, 1800, 2400, 4800, 9600, 19200, 38400 };
	static const uint32_t high[] = { 0,	  57600,   115200,  230400,  460800,  500000,
					 576000,  921600,  1000000, 1152000, 1500000, 2000000,
					 2500000, 3000000, 3500000, 4000000 };

	for (tcflag_t i = 1; i < ARRAY_SIZE(low); i++) {
		if (low[i] == baud)
			return B0 + i;
		if (high[i] == baud)
			return B57600 - 1 + i;
	}
	return BOTHER;
}

static tcflag_t format_bits(const struct vyoma_link *link)
{
	static const tcflag_t sizes[] = { CS5, CS6, CS7, CS8 };
	char parity = link->format[1];

	return sizes[link->format[0] - '5'] | (parity != 'N' ? PARENB : 0) |
	       (strchr("OM", parity) ? PARODD : 0) | (strchr("MS", parity) ? CMSPAR : 0) |
	       (link->format[2] == '2' ? CSTOPB : 0) |
	       (link->flow == VYOMA_FLOW_RTSCTS ? CRTSCTS : 0);
}

/* The port had HUPCL, which we clear so that not even a killed runner resets the device. */
static bool hung_up;

void serial_guard(int fd, bool on)
{
	struct termios locked;

	memset(&locked, on ? 0xff : 0, sizeof(locked));
	ioctl(fd, TIOCSLCKTRMIOS, &locked);
	ioctl(fd, on ? TIOCEXCL : TIOCNXCL);
}

void serial_hang_up_at_close(int fd)
{
	struct termios2 port;

	if (!hung_up || ioctl(fd, TCGETS2, &port))
		return;
	port.c_cflag |= HUPCL;
	ioctl(fd, TCSETS2, &port);
}

/* Lines that go the same way move in one call: an ESP32 board resets if DTR falls first. */
static int move_modem_lines(int fd, const struct vyoma_link *link, enum vyoma_switch to)
{
	int lines = (link->dtr == to ? TIOCM_DTR : 0) | (link->rts == to ? TIOCM_RTS : 0);

	if (!lines || !ioctl(fd, to == VYOMA_SWITCH_ON ? TIOCMBIS : TIOCMBIC, &lines))
		return 0;
	return vyoma_fail(errno,
			  "%s cannot set its modem lines (%m): remove dtr and rts from the row",
			  link->node);
}

int serial_set_modem_lines(int fd, const struct vyoma_link *link)
{
	return move_modem_lines(fd, link, VYOMA_SWITCH_OFF) ?:
		       move_modem_lines(fd, link, VYOMA_SWITCH_ON);
}

/* The polarity of RTS and its delays stay as the board's firmware has given them. */
static int set_rs485(int fd, const struct vyoma_link *link)
{
	bool on = link->rs485 == VYOMA_SWITCH_ON;
	struct serial_rs485 mode = {};

	if (link->rs485 == VYOMA_SWITCH_UNSET)
		return 0;
	ioctl(fd, TIOCGRS485, &mode);
	if (on == !!(mode.flags & SER_RS485_ENABLED))
		return 0;
	mode.flags ^= SER_RS485_ENABLED;
	if (!(mode.flags & SER_RS485_RTS_AFTER_SEND))
		mode.flags |= SER_RS485_RTS_ON_SEND;
	if (ioctl(fd, TIOCSRS485, &mode)) {
		if (errno != ENOTTY)
			return vyoma_fail(errno, "cannot set the RS-485 mode of %s: %m",
					  link->node);
	} else if (on == !!(mode.flags & SER_RS485_ENABLED)) {
		return 0;
	}
	return vyoma_fail(
		ENOTTY,
		"Linux cannot switch %s to or from RS-485 mode: remove rs485 from the row, as most RS-485 adapters do not need it",
		link->node);
}

int serial_set_up(int fd, const struct vyoma_link *link)
{
	struct termios2 port = {}, before;
	int err;

	if (ioctl(fd, TCGETS2, &port))
		return vyoma_fail(errno, "%s has no serial port behind it (%m): check the path",
				  link->node);
	/* These come first, as open() has just raised DTR and RTS. */
	err = serial_set_modem_lines(fd, link) ?: set_rs485(fd, link);
	if (err)
		return err;
	before = port;
	hung_up |= port.c_cflag & HUPCL;
	/* Whoever had it last can have left these, if the port has stayed open. */
	serial_guard(fd, false);
	ioctl(fd, TIOCSETD, &(int){ N_TTY });

	port.c_line = N_TTY;
	/* A byte with a parity or framing error reads as NUL, and so not as a good one. */
	port.c_iflag = IGNBRK | INPCK | (link->flow == VYOMA_FLOW_XONXOFF ? IXON | IXOFF : 0);
	port.c_oflag = port.c_lflag = 0;
	port.c_cflag = CREAD | CLOCAL | format_bits(link) | rate_code(link->baud);
	port.c_ispeed = port.c_ospeed = link->baud;
	port.c_cc[VMIN] = 1;
	port.c_cc[VTIME] = 0;
	port.c_cc[VSTART] = 0x11;
	port.c_cc[VSTOP] = 0x13;
	if (ioctl(fd, TCSETS2, &port) || ioctl(fd, TCGETS2, &port))
		return vyoma_fail(errno, "cannot set up %s: %m", link->node);

	/* A port does what it can, and does not complain. Beyond 3% a UART misreads. */
	if (labs((long)port.c_ospeed - link->baud) * 100 > 3L * link->baud)
		return vyoma_fail(EINVAL, "%s cannot do baud %u, and offers %u: change the row",
				  link->node, link->baud, port.c_ospeed);
	if ((port.c_cflag & FORMAT_BITS) != format_bits(link))
		return vyoma_fail(EINVAL, "%s cannot do format %s%s: change the row", link->node,
				  link->format,
				  link->flow == VYOMA_FLOW_RTSCTS ? " with flow rtscts" : "");
	/* Linux raises them again if the port was at rate 0, or had flow control. */
	return serial_set_modem_lines(fd, link) ?: memcmp(&before, &port, sizeof(port)) != 0;
}

/* Waits until all is on the wire. */
void serial_drain(int fd)
{
	ioctl(fd, TCSBRK, 1);
}

void serial_discard_input(int fd)
{
	ioctl(fd, TCFLSH, TCIFLUSH);
}

/* Without this, closing a port that is held up would take 30 s, and keep the next driver out. */
void serial_discard_output(int fd)
{
	ioctl(fd, TCFLSH, TCOFLUSH);
}
