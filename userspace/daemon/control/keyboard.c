// SPDX-License-Identifier: MIT
/* Keys from the box's own keyboards, for the focused app. Off unless boot.toml says so. */

#include <fcntl.h>
#include <glob.h>
#include <libevdev/libevdev.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <xkbcommon/xkbcommon.h>

#include "daemon/base/settings.h"
#include "daemon/control/keyboard.h"
#include "lib/client/keys.h"

/* XKB numbers keys as X11 did. */
#define XKB_OFFSET 8

struct keyboard {
	struct keyboard *next;
	dev_t node;
	struct libevdev *device;
	struct xkb_state *state;
};

static struct xkb_keymap *current;
static struct keyboard *keyboards;
static struct epoll_event readable = { .events = EPOLLIN };
static int poller = -1, notifier = -1;

int keyboard_prepare(struct xkb_keymap **keymap, const struct vyoma_boot *boot)
{
	struct xkb_rule_names names = { .layout = boot->keymap ?: "us" };
	struct xkb_context *context;

	*keymap = NULL;
	if (!boot->keyboard)
		return 0;
	context = xkb_context_new(XKB_CONTEXT_NO_ENVIRONMENT_NAMES);
	if (context) {
		xkb_context_set_log_level(context, XKB_LOG_LEVEL_CRITICAL);
		*keymap = xkb_keymap_new_from_names(context, &names, 0);
	}
	xkb_context_unref(context);
	if (!*keymap)
		return vyoma_fail(
			ENOENT,
			"%s/boot.toml: there is no keymap '%s': install xkb-data, and name a layout like \"us\"",
			vyomad.config, names.layout);
	return 0;
}

void keyboard_discard(struct xkb_keymap *keymap)
{
	xkb_keymap_unref(keymap);
}

static void drop(struct keyboard *keyboard)
{
	struct keyboard **link = &keyboards;

	while (*link != keyboard)
		link = &(*link)->next;
	*link = keyboard->next;
	close(libevdev_get_fd(keyboard->device));
	libevdev_free(keyboard->device);
	xkb_state_unref(keyboard->state);
	free(keyboard);
}

/* It is grabbed, so that what is typed for an app does not reach a login prompt too. */
static void add(const char *path)
{
	struct libevdev *device = NULL;
	struct keyboard *keyboard;
	struct stat st;
	int fd;

	if (stat(path, &st))
		return;
	for (keyboard = keyboards; keyboard; keyboard = keyboard->next)
		if (keyboard->node == st.st_rdev)
			return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || libevdev_new_from_fd(fd, &device) ||
	    !(libevdev_has_event_code(device, EV_KEY, KEY_ENTER) ||
	      libevdev_has_event_code(device, EV_KEY, KEY_KPENTER)) ||
	    libevdev_grab(device, LIBEVDEV_GRAB)) {
		libevdev_free(device);
		closep(&fd);
		return;
	}
	keyboard = vyoma_need(malloc(sizeof(*keyboard)));
	*keyboard = (struct keyboard){ keyboards, st.st_rdev, device,
				       vyoma_need(xkb_state_new(current)) };
	keyboards = keyboard;
	epoll_ctl(poller, EPOLL_CTL_ADD, fd, &readable);
}

/* /dev/input comes and goes with its first and last device. */
static void scan(void)
{
	glob_t nodes = {};

	inotify_add_watch(notifier, "/dev", IN_CREATE);
	inotify_add_watch(notifier, "/dev/input", IN_CREATE);
	if (!glob("/dev/input/event*", 0, NULL, &nodes))
		for (size_t i = 0; i < nodes.gl_pathc; i++)
			add(nodes.gl_pathv[i]);
	globfree(&nodes);
}

/* Takes over @keymap, which is NULL to turn the keyboard off. */
void keyboard_set(struct xkb_keymap *keymap)
{
	while (keyboards)
		drop(keyboards);
	closep(&poller);
	closep(&notifier);
	poller = notifier = -1;
	xkb_keymap_unref(current);
	current = keymap;
	if (!keymap)
		return;
	poller = epoll_create1(EPOLL_CLOEXEC);
	notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, notifier, &readable))
		warn("cannot watch for keyboards");
	scan();
}

int keyboard_fd(void)
{
	return poller;
}

static bool is_held(struct xkb_state *state, const char *modifier)
{
	return xkb_state_mod_name_is_active(state, modifier, XKB_STATE_MODS_EFFECTIVE) > 0;
}

static void press(struct xkb_state *state, xkb_keycode_t code)
{
	xkb_keysym_t symbol = xkb_state_key_get_one_sym(state, code);
	uint32_t character = xkb_keysym_to_utf32(symbol);
	char text[64] = "";

	if (character > ' ' && character != 0x7f)
		xkb_keysym_to_utf8(symbol, text, sizeof(text));
	else
		xkb_keysym_get_name(symbol, text, sizeof(text));
	vyoma_key_send(vyomad.endpoint, 0, text, character > ' ' && character != 0x7f,
		       is_held(state, XKB_MOD_NAME_CTRL), is_held(state, XKB_MOD_NAME_ALT));
}

/* Returns whether the keyboard is still there. */
static bool read_keys(struct keyboard *keyboard)
{
	unsigned int mode = LIBEVDEV_READ_FLAG_NORMAL;
	struct input_event event = {};

	for (;;) {
		int result = libevdev_next_event(keyboard->device, mode, &event);
		xkb_keycode_t code = event.code + XKB_OFFSET;

		if (result < 0 && (result != -EAGAIN || mode == LIBEVDEV_READ_FLAG_NORMAL))
			return result == -EAGAIN;
		/* After an overrun, libevdev replays which keys are down, without our typing them. */
		mode = result == LIBEVDEV_READ_STATUS_SYNC ? LIBEVDEV_READ_FLAG_SYNC :
							     LIBEVDEV_READ_FLAG_NORMAL;
		if (result < 0 || event.type != EV_KEY)
			continue;
		if (event.value && mode == LIBEVDEV_READ_FLAG_NORMAL)
			press(keyboard->state, code);
		if (event.value != 2)
			xkb_state_update_key(keyboard->state, code,
					     event.value ? XKB_KEY_DOWN : XKB_KEY_UP);
	}
}

void keyboard_read(void)
{
	char changes[4096];

	for (struct keyboard *keyboard = keyboards, *next; keyboard; keyboard = next) {
		next = keyboard->next;
		if (!read_keys(keyboard))
			drop(keyboard);
	}
	if (read(notifier, changes, sizeof(changes)) > 0)
		scan();
}
