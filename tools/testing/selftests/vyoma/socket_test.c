// SPDX-License-Identifier: MIT
/* Confined Unix sockets, and opening the device as /dev/stdout. */

#include <netinet/in.h>
#include <sched.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define USER 1234

static int reports[2], control;

static void set_up(void)
{
	must(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	control = open_device();
	must(!mount("tmpfs", "/tmp", "tmpfs", 0, "mode=1777") && !pipe2(reports, O_NONBLOCK));
}

static int confine(int socket, int pipe)
{
	return ioctl(control, VYOMA_IOC_CONFINE, &(struct vyoma_confine){ socket, pipe });
}

static int confined(int type)
{
	int fd = socket(AF_UNIX, type, 0);

	must(!confine(fd, reports[1]));
	return fd;
}

/* A leading '@' stands for the NUL of an abstract name. */
static struct sockaddr *at(const char *path)
{
	static struct sockaddr_un address;

	address = (struct sockaddr_un){ AF_UNIX };
	memcpy(address.sun_path, path, strlen(path));
	if (*path == '@')
		address.sun_path[0] = '\0';
	return (struct sockaddr *)&address;
}

#define SIZE sizeof(struct sockaddr_un)

static int serve(int fd, const char *path)
{
	must(!bind(fd, at(path), SIZE) && (!listen(fd, 8) || errno == EOPNOTSUPP));
	must(*path == '@' || !chmod(path, 0777));
	return fd;
}

TEST(a_confined_socket_reaches_only_its_users_and_those_granted)
{
	static const int types[] = { SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM };
	struct vyoma_unreached unreached;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		int type = types[i], own;

		set_up();
		serve(socket(AF_UNIX, type, 0), "/tmp/foreign");
		serve(socket(AF_UNIX, type, 0), "/tmp/granted");
		serve(socket(AF_UNIX, type, 0), "@foreign");
		must(!chmod("/tmp/granted", 0600) &&
		     !mount("/tmp/granted", "/tmp/granted", NULL, MS_BIND, NULL) &&
		     !mount("/tmp/foreign", "/tmp/foreign", NULL, MS_BIND, NULL) &&
		     !mount(NULL, "/tmp/granted", NULL, MS_REMOUNT | MS_BIND | MS_NOSYMFOLLOW,
			    NULL));
		must(!seteuid(USER) && !symlink("/tmp/foreign", "/tmp/link"));
		own = serve(confined(type), "/tmp/own");
		serve(confined(type), "@own");

		EXPECT_EQ(0, connect(confined(type), at("/tmp/own"), SIZE));
		EXPECT_EQ(0, connect(confined(type), at("/tmp/granted"), SIZE));
		EXPECT_EQ(0, connect(confined(type), at("@own"), SIZE));
		EXPECT_ERRNO(EACCES, connect(confined(type), at("/tmp/link"), SIZE));
		EXPECT_ERRNO(ECONNREFUSED, connect(confined(type), at("@foreign"), SIZE));
		EXPECT_ERRNO(ECONNREFUSED, connect(confined(type), at("/tmp"), SIZE));
		EXPECT_EQ(sizeof(unreached), read(reports[0], &unreached, sizeof(unreached)));
		EXPECT_TRUE(unreached.refused && !strcmp(unreached.path, "/tmp/link"));
		if (type == SOCK_DGRAM) {
			EXPECT_EQ(1, sendto(own, "x", 1, 0, at("/tmp/own"), SIZE));
			EXPECT_ERRNO(EACCES, sendto(own, "x", 1, 0, at("/tmp/foreign"), SIZE));
			EXPECT_ERRNO(ECONNREFUSED, sendto(own, "x", 1, 0, at("@foreign"), SIZE));
		} else {
			EXPECT_EQ(0, close(accept(own, NULL, NULL)));
			EXPECT_ERRNO(EINVAL, accept(confined(type), NULL, NULL));
		}
		/* The thread has its own root back. */
		EXPECT_EQ(0, access("/tmp/own", F_OK) ?: seteuid(0));
	}
}

TEST(confining_checks_its_arguments_and_has_a_bound)
{
	int blocking[2], count = 0, fd;

	set_up();
	must(!pipe(blocking));
	fd = confined(SOCK_STREAM);
	EXPECT_ERRNO(EBUSY, confine(fd, reports[1]));
	EXPECT_ERRNO(EINVAL, confine(socket(AF_INET, SOCK_STREAM, 0), reports[1]));
	EXPECT_ERRNO(EINVAL, confine(socket(AF_UNIX, SOCK_STREAM, 0), reports[0]));
	EXPECT_ERRNO(EINVAL, confine(socket(AF_UNIX, SOCK_STREAM, 0), blocking[1]));
	EXPECT_ERRNO(ENOTSOCK, confine(control, reports[1]));
	EXPECT_ERRNO(EBADF, confine(fd, -1));
	EXPECT_ERRNO(EPERM, ioctl(app("a"), VYOMA_IOC_CONFINE, &(struct vyoma_confine){}));
	close(fd);

	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 20000, 20000 }));
	while (!confine(socket(AF_UNIX, SOCK_DGRAM, 0), reports[1]))
		count++;
	EXPECT_EQ(ENFILE, errno);
	EXPECT_EQ(VYOMA_SOCKETS_MAX, count);
}

TEST(a_port_is_fixed_only_if_bind_has_named_it)
{
	for (int port = 0; port <= 45678; port += 45678) {
		struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		must(!bind(fd, (struct sockaddr *)&address, sizeof(address)));
		EXPECT_EQ(!!port, ioctl(open_device(), VYOMA_IOC_HAS_PORT, fd));
	}
	EXPECT_ERRNO(ENOTSOCK, ioctl(open_device(), VYOMA_IOC_HAS_PORT, STDERR_FILENO));
}

TEST(an_app_that_opens_its_stdout_gets_the_same_endpoint)
{
	int first = app("first"), second = app("second");
	int again = open("/dev/vyoma", O_WRONLY);

	close(first);
	say(again, "@second: hello\n");
	EXPECT_STREQ("hello\n", heard(second));
	EXPECT_EQ(1, status_of("first").lines_out);
	EXPECT_ERRNO(ENOTCONN, write(open_device(), "x\n", 2));
}

TEST_HARNESS_MAIN
