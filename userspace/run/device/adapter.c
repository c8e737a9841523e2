// SPDX-License-Identifier: MIT
/*
 * A kernel driver should clear the settings that it cannot apply, and serial.c reads them back.
 * Many USB drivers do not, and no call tells which. So this file has what their source says:
 * drivers/usb/serial/ and cdc-acm.c, in Linux 6.12.
 *
 * A UART gets flow control from Linux's serial core. A USB port has no such layer, and goes on
 * sending after an XOFF unless its driver has told the chip to stop. So a USB driver counts as
 * having no flow control until it is listed here.
 */

#include <linux/version.h>
#include <sys/utsname.h>

#include "lib/base/files.h"
#include "run/device/adapter.h"
#include "run/device/sysfs.h"

#define RTSCTS (1 << VYOMA_FLOW_RTSCTS)
#define XONXOFF (1 << VYOMA_FLOW_XONXOFF)

struct adapter {
	const char *driver;
	unsigned int flows; /* those that it applies */
	unsigned int flows_since; /* the first version of Linux in which it does */
	bool no_mark_or_space; /* it sends odd or even parity instead */
	bool one_stop_bit;
	uint32_t max_baud; /* it runs at this rate, and reports the higher one */
};

static const struct adapter adapters[] = {
	{ "ark3116", RTSCTS },
	{ "belkin_sa", RTSCTS | XONXOFF },
	{ "ch341", RTSCTS, .flows_since = KERNEL_VERSION(6, 14, 0), .max_baud = 3000000 },
	{ "cp210x", RTSCTS | XONXOFF },
	{ "digi_acceleport", RTSCTS | XONXOFF },
	{ "ftdi_sio", RTSCTS | XONXOFF },
	{ "io_edgeport", RTSCTS | XONXOFF },
	{ "io_ti", RTSCTS | XONXOFF },
	{ "keyspan", RTSCTS },
	{ "mct_u232", RTSCTS },
	{ "mos7720", RTSCTS },
	{ "mos7840", RTSCTS },
	{ "mxuport", RTSCTS | XONXOFF },
	{ "oti6858", .no_mark_or_space = true },
	{ "pl2303", RTSCTS | XONXOFF },
	{ "quatech2", RTSCTS | XONXOFF, .no_mark_or_space = true, .one_stop_bit = true },
	{ "spcp8x5", RTSCTS, .no_mark_or_space = true },
	{ "ssu100", RTSCTS | XONXOFF, .no_mark_or_space = true, .one_stop_bit = true },
	{ "ti_usb_3410_5052", RTSCTS | XONXOFF },
	{ "whiteheat", RTSCTS | XONXOFF },
	{ "xr_serial", RTSCTS | XONXOFF },
};

static unsigned int linux_version(void)
{
	struct utsname system = {};
	unsigned long major;
	char *dot;

	uname(&system);
	major = strtoul(system.release, &dot, 10);
	return KERNEL_VERSION(major, strtoul(dot + 1, NULL, 10), 0);
}

static struct adapter look_up(const char *driver)
{
	struct adapter found = {};

	for (size_t i = 0; i < ARRAY_SIZE(adapters); i++)
		if (!strcmp(adapters[i].driver, driver))
			found = adapters[i];
	if (linux_version() < found.flows_since)
		found.flows = 0;
	return found;
}

/* Returns the link to the driver of the tty's USB interface; or NULL, if it has none. */
static const char *usb_driver_link(dev_t tty)
{
	if (sysfs_leads_to(tty, "device/subsystem", "usb-serial"))
		return "device/../driver";
	return sysfs_leads_to(tty, "device/subsystem", "usb") ? "device/driver" : NULL;
}

/* A chip's maker may supply a driver of its own, even under the name of Linux's. */
static bool is_out_of_tree(dev_t tty, const char *driver_link)
{
	__cleanup(freep) char *file = vyoma_format("%s/module/taint", driver_link);
	__cleanup(freep) char *path = sysfs_path(tty, file);
	__cleanup(vyoma_blob_clear) struct vyoma_blob taint = {};

	return !vyoma_file_read(&taint, path, SIZE_MAX) && strchr(taint.data, 'O');
}

/* Returns the setting as a row has it, to be freed; or NULL. */
static char *ignored_setting(struct adapter adapter, const struct vyoma_link *link)
{
	if (link->flow != VYOMA_FLOW_NONE && !(adapter.flows & 1 << link->flow))
		return vyoma_format("flow = \"%s\"",
				    link->flow == VYOMA_FLOW_RTSCTS ? "rtscts" : "xonxoff");
	if ((adapter.no_mark_or_space && strchr("MS", link->format[1])) ||
	    (adapter.one_stop_bit && link->format[2] == '2'))
		return vyoma_format("format = \"%s\"", link->format);
	if (adapter.max_baud && link->baud > adapter.max_baud)
		return vyoma_format("baud = %u", link->baud);
	return NULL;
}

int adapter_check(dev_t tty, const struct vyoma_link *link)
{
	const char *driver_link = usb_driver_link(tty);
	__cleanup(freep) char *driver = driver_link ? sysfs_target(tty, driver_link) : NULL;
	__cleanup(freep) char *setting = driver ? ignored_setting(look_up(driver), link) : NULL;

	if (!setting || is_out_of_tree(tty, driver_link))
		return 0;
	return vyoma_fail(
		EINVAL,
		"%s cannot do %s, which Linux's %s would ignore: change the row, or use another adapter",
		link->node, setting, driver);
}
