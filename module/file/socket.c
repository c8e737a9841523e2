// SPDX-License-Identifier: GPL-2.0
/*
 * Unix sockets that reach only their own user's, and those that have been granted.
 *
 * Nothing else in Linux can say that: a read-only mount does not close a socket, Landlock does not
 * know a socket's path, and seccomp cannot see an address. So a confined socket gets a copy of its
 * protocol's operations, with a check in front of the three that take an address.
 *
 * A path is allowed if the socket's file belongs to the caller, or is the root of a "nosymfollow"
 * mount. That flag means nothing for a socket, so it can be the mark of a grant. An abstract name
 * gets the caller's user id as a prefix, so that each user has names of its own.
 */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/sched/task.h>
#include <linux/un.h>
#include <net/sock.h>

#include "file/socket.h"

#define PATH_AT offsetof(struct sockaddr_un, sun_path)

static_assert(VYOMA_SOCKET_PATH_SIZE == UNIX_PATH_MAX);

/* One for each type of socket. It is filled in once, under confine_lock, before its first use. */
static struct confined_ops {
	struct proto_ops ops;
	const struct proto_ops *real;
} by_type[SOCK_SEQPACKET + 1];

static DEFINE_MUTEX(confine_lock);

/* The protocol writes a NUL behind the address that it is given, so this is larger than one. */
struct address {
	union {
		struct sockaddr_un un;
		struct sockaddr_storage storage;
	};
	int len;
};

/* A connect() or a sendmsg(). */
struct attempt {
	struct socket *sock;
	int flags;
	struct msghdr *msg; /* NULL for a connect() */
	size_t size;
};

static const struct proto_ops *real_ops(const struct socket *sock)
{
	return by_type[sock->type].real;
}

/* Returns false for what the protocol takes for no address of a peer: it will refuse or ignore that. */
static bool get_address(struct address *to, const void *from, int len)
{
	memset(to, 0, sizeof(*to));
	if (len <= (int)PATH_AT || len > sizeof(to->un))
		return false;
	memcpy(&to->storage, from, len);
	to->len = len;
	return to->un.sun_family == AF_UNIX;
}

/* A name that has the prefix keeps it, so that what getsockname() gives can be connected to. */
static int add_prefix(struct address *address)
{
	char prefix[sizeof("vyoma-4294967295/")], *name = address->un.sun_path + 1;
	size_t len = address->len - PATH_AT - 1, more, kept;

	more = scnprintf(prefix, sizeof(prefix), "vyoma-%u/", __kuid_val(current_fsuid()));
	if (len >= more && !memcmp(name, prefix, more))
		return 0;
	/* Many programs pad the name to the full size, and some of that can go. */
	kept = min(len, UNIX_PATH_MAX - 1 - more);
	if (memchr_inv(name + kept, 0, len - kept))
		return -ENAMETOOLONG;
	memmove(name + more, name, kept);
	memcpy(name, prefix, more);
	address->len = PATH_AT + 1 + more + kept;
	return 0;
}

static int carry_out(const struct attempt *attempt, struct address *to)
{
	const struct proto_ops *real = real_ops(attempt->sock);
	struct msghdr *msg = attempt->msg;
	int given_len, ret;
	void *given;

	if (!msg)
		return real->connect(attempt->sock, (void *)&to->storage, to->len, attempt->flags);
	given = msg->msg_name;
	given_len = msg->msg_namelen;
	msg->msg_name = &to->storage;
	msg->msg_namelen = to->len;
	ret = real->sendmsg(attempt->sock, msg, attempt->size);
	msg->msg_name = given;
	msg->msg_namelen = given_len;
	return ret;
}

static struct fs_struct *exchange_fs(struct fs_struct *fs)
{
	task_lock(current);
	swap(current->fs, fs);
	task_unlock(current);
	return fs;
}

/*
 * The protocol takes only a name, and by a second look-up another thread could have made that a
 * link to any socket. So for the length of the call, the checked socket is this thread's "/".
 */
static int reach_checked(const struct attempt *attempt, const struct path *target)
{
	struct address root = { .un = { AF_UNIX, "/" }, .len = PATH_AT + 2 };
	struct fs_struct fs = { .users = 1, .root = *target, .pwd = *target }, *own;
	int ret;

	COMPAT_FS_INIT_LOCKS(&fs);
	own = exchange_fs(&fs);
	ret = carry_out(attempt, &root);
	exchange_fs(own);
	return ret;
}

/* A grant gives the rights of the socket's owner. The peer still sees the caller's own user id. */
static int reach_granted(const struct attempt *attempt, const struct path *target)
{
	struct cred *as_owner = prepare_creds();
	const struct cred *own;
	int ret;

	if (!as_owner)
		return -ENOMEM;
	as_owner->fsuid = d_inode(target->dentry)->i_uid;
	own = override_creds(as_owner);
	ret = reach_checked(attempt, target);
	revert_creds(own);
	put_cred(as_owner);
	return ret;
}

static bool is_granted(const struct path *target)
{
	return target->dentry == target->mnt->mnt_root && target->mnt->mnt_flags & MNT_NOSYMFOLLOW;
}

/* One that accept() has made has no pipe, and BPF may have put a tagged pointer in its place. */
static struct file *reports_of(const struct socket *sock)
{
	void *data = sock->sk ? READ_ONCE(sock->sk->sk_user_data) : NULL;

	return (uintptr_t)data & ~SK_USER_DATA_PTRMASK ? NULL : data;
}

/* If the pipe is full, its reader has enough to say already. */
static void report(const struct socket *sock, const struct address *address, bool refused)
{
	struct vyoma_unreached unreached = { .refused = refused };
	struct file *reports = reports_of(sock);

	memcpy(unreached.path, address->un.sun_path, sizeof(unreached.path));
	if (reports)
		kernel_write(reports, &unreached, sizeof(unreached), NULL);
}

static int reach_path(const struct attempt *attempt, const struct address *to)
{
	struct path target;
	int ret = kern_path((const char *)&to->storage + PATH_AT, LOOKUP_FOLLOW, &target);

	if (ret) {
		report(attempt->sock, to, false);
		return ret;
	}
	if (!S_ISSOCK(d_inode(target.dentry)->i_mode)) {
		ret = -ECONNREFUSED;
	} else if (uid_eq(d_inode(target.dentry)->i_uid, current_fsuid())) {
		ret = reach_checked(attempt, &target);
	} else if (is_granted(&target)) {
		ret = reach_granted(attempt, &target);
	} else {
		report(attempt->sock, to, true);
		ret = -EACCES;
	}
	path_put(&target);
	return ret;
}

static int reach(const struct attempt *attempt, const struct address *to)
{
	struct address own;
	int ret;

	if (to->un.sun_path[0])
		return reach_path(attempt, to);
	own = *to;
	ret = add_prefix(&own) ?: carry_out(attempt, &own);
	if (ret == -ECONNREFUSED)
		report(attempt->sock, to, false);
	return ret;
}

static int confined_connect(struct socket *sock, COMPAT_SOCKADDR *given, int len, int flags)
{
	struct address to;

	if (!get_address(&to, given, len))
		return real_ops(sock)->connect(sock, given, len, flags);
	return reach(&(struct attempt){ .sock = sock, .flags = flags }, &to);
}

static int confined_sendmsg(struct socket *sock, struct msghdr *msg, size_t size)
{
	struct address to;

	if (!msg->msg_namelen)
		return real_ops(sock)->sendmsg(sock, msg, size);
	if (!get_address(&to, msg->msg_name, msg->msg_namelen))
		return -EINVAL;
	return reach(&(struct attempt){ .sock = sock, .msg = msg, .size = size }, &to);
}

static int confined_bind(struct socket *sock, COMPAT_SOCKADDR *given, int len)
{
	struct address own;

	if (!get_address(&own, given, len) && len == PATH_AT && given->sa_family == AF_UNIX) {
		/* It asks for any free name, and the protocol's choice would lack the prefix. */
		own.un.sun_family = AF_UNIX;
		own.len = PATH_AT + 1 +
			  sprintf(own.un.sun_path + 1, "%llx", (u64)SOCK_INODE(sock)->i_ino);
	}
	if (own.un.sun_family != AF_UNIX || own.un.sun_path[0])
		return real_ops(sock)->bind(sock, given, len);
	return add_prefix(&own) ?: real_ops(sock)->bind(sock, (void *)&own.storage, own.len);
}

static int confined_release(struct socket *sock)
{
	struct file *reports = reports_of(sock);

	if (reports) {
		sock->sk->sk_user_data = NULL;
		fput(reports);
	}
	return real_ops(sock)->release(sock);
}

static void make_ops(struct confined_ops *confined, const struct socket *sock)
{
	lockdep_assert_held(&confine_lock);
	confined->real = sock->ops;
	confined->ops = *sock->ops;
	confined->ops.owner = THIS_MODULE;
	confined->ops.bind = confined_bind;
	confined->ops.connect = confined_connect;
	confined->ops.release = confined_release;
	/* The other types send only to the peer that they are connected to. */
	if (sock->type == SOCK_DGRAM)
		confined->ops.sendmsg = confined_sendmsg;
}

static int confine(struct socket *sock, struct file *reports)
{
	struct confined_ops *confined;

	guard(mutex)(&confine_lock);
	if (sock->ops->family != PF_UNIX || sock->type >= ARRAY_SIZE(by_type) ||
	    !S_ISFIFO(file_inode(reports)->i_mode) || !(reports->f_mode & FMODE_WRITE) ||
	    !(reports->f_flags & O_NONBLOCK))
		return -EINVAL;
	if (sock->ops->owner == THIS_MODULE || sock->sk->sk_user_data)
		return -EBUSY;
	/* We could not hand a reference to the protocol's module on to an accepted socket. */
	if (sock->ops->owner)
		return -EOPNOTSUPP;
	/* The socket is charged to its maker, not to the app, so their number needs a bound. */
	if (file_count(reports) > VYOMA_SOCKETS_MAX + 1)
		return -ENFILE;
	confined = &by_type[sock->type];
	if (!confined->real)
		make_ops(confined, sock);
	sock->sk->sk_user_data = get_file(reports);
	__module_get(THIS_MODULE);
	/* Whoever finds the new operations also finds all that is set above. */
	smp_store_release(&sock->ops, &confined->ops);
	return 0;
}

int vyoma_socket_confine(const struct vyoma_confine *args)
{
	struct file *reports = fget(args->reports);
	struct socket *sock;
	int err;

	if (!reports)
		return -EBADF;
	sock = sockfd_lookup(args->socket, &err);
	if (sock) {
		err = confine(sock, reports);
		sockfd_put(sock);
	}
	fput(reports);
	return err;
}

/* Returns 1 if bind() has named the socket's port, and 0 if that is the kernel's to choose. */
int vyoma_socket_has_port(int fd)
{
	int ret;
	struct socket *sock = sockfd_lookup(fd, &ret);

	if (!sock)
		return ret;
	lock_sock(sock->sk);
	ret = !!(sock->sk->sk_userlocks & SOCK_BINDPORT_LOCK);
	release_sock(sock->sk);
	sockfd_put(sock);
	return ret;
}
