"""The inner half of loopback.py: moves this process into a new user and network namespace.

As a script: `namespace.py RELAY PORTS COMMAND...` enters the namespace and becomes the command.
"""

import ctypes
import fcntl
import json
import os
import signal
import socket
import struct
import sys

USER = 1000  # Not root, as on a runner. Claude Code's sandbox does not start as root.
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
CAPABILITY_VERSION = 0x20080522
REMEDY = "These tests need Linux with user namespaces: `unshare --map-root-user --net true` must work."


def enter(relay, ports=None):
    """Afterwards only loopback exists. Its `ports`, by default those of the test's servers, lead to the `relay`."""
    libc = ctypes.CDLL(None, use_errno=True)
    maps = {"setgroups": "deny", "uid_map": f"{USER} {os.geteuid()} 1", "gid_map": f"{USER} {os.getegid()} 1"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as outside:
        outside.connect(f"\0{relay}")
        served = json.loads(outside.recv(65536))
        try:
            if libc.unshare(CLONE_NEWUSER | CLONE_NEWNET):
                raise OSError(os.strerror(ctypes.get_errno()))
            for name, text in maps.items():
                with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123 - pathlib is slow to import
                    file.write(text)
            with socket.socket() as any_socket:
                fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
        except OSError as error:
            raise RuntimeError(REMEDY) from error
        listeners = [socket.create_server(("127.0.0.1", port)) for port in (served if ports is None else ports)]
        handed = [os.pidfd_open(os.getpid()), *(listener.detach() for listener in listeners)]
        socket.send_fds(outside, [b"."], handed)
    for descriptor in handed:
        os.close(descriptor)
    # A new namespace's first process has every capability in it, and an ordinary user has none.
    libc.capset(struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24))


if __name__ == "__main__":
    enter(sys.argv[1], json.loads(sys.argv[2]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[3], sys.argv[3:])
