# SPDX-License-Identifier: MIT
"""Runs each line of stdin as a statement, and answers "ok" or the name of its errno."""

import _socket as s
import _thread
import errno
import os
import sys

kept = []


def new(family=s.AF_INET, kind=s.SOCK_STREAM, protocol=0):
    kept.append(s.socket(family, kind, protocol))
    return kept[-1]


def unix(kind=s.SOCK_STREAM):
    return new(s.AF_UNIX, kind)


def serve(address, kind=s.SOCK_STREAM):
    server = unix(kind) if isinstance(address, str) else new(s.AF_INET, kind)
    server.bind(address)
    if kind != s.SOCK_DGRAM:
        server.listen()
    return server


def open_to_all(path, kind=s.SOCK_STREAM):
    server = serve(path, kind)
    os.chmod(path, 0o777)
    return server


def peer(sock):
    return memoryview(sock.getsockopt(s.SOL_SOCKET, s.SO_PEERCRED, 12)).cast("I")[1]


def race(own, foreign):
    """Sends to a link while another thread points it now at one socket, and now at the other."""
    sender, done, refused = unix(s.SOCK_DGRAM | s.SOCK_NONBLOCK), [], 0

    def flip():
        while not done:
            for target in own, foreign:
                os.symlink(target, "/tmp/next")
                os.rename("/tmp/next", "/tmp/link")

    _thread.start_new_thread(flip, ())
    while refused < 500:
        try:
            sender.sendto(b"x", "/tmp/link")
        except OSError as error:
            refused += error.errno == errno.EACCES
    done.append(True)


for line in sys.stdin:
    try:
        exec(line)  # noqa: S102
        print("@reply: ok", flush=True)
    except OSError as error:
        print("@reply:", errno.errorcode.get(error.errno, error), flush=True)
