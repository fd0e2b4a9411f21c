"""Which account of this machine holds the other end of a loopback connection. Linux lists that in /proc."""

import os
import socket
import struct
from contextlib import suppress
from ipaddress import IPv4Address, ip_address
from pathlib import Path

Address = tuple[str, int]

SOCKET_TABLES = Path("/proc/net")
_MAPPED_IPV4 = bytes(10) + b"\xff\xff"


def names_owners() -> bool:
    """Whether this system reports which account owns a socket. This is tested on a socket of our own."""
    with suppress(OSError), socket.create_server(("127.0.0.1", 0)) as own:
        return owner_of(own.getsockname(), ("0.0.0.0", 0)) == os.geteuid()
    return False


def owner_of(local: Address, remote: Address) -> int | None:
    """Return the user id of the open TCP socket with these ends, or None if it is gone or the system does not say."""
    ends = [(ip_address(host), port) for host, port in (local, remote)]
    # An IPv6 socket may have reached an IPv4 address, and is then listed with the IPv6 ones.
    tables = {"tcp": b"", "tcp6": _MAPPED_IPV4} if isinstance(ends[0][0], IPv4Address) else {"tcp6": b""}
    for table, prefix in tables.items():
        wanted = " ".join(_spelled(prefix + address.packed, port) for address, port in ends)
        with suppress(OSError), (SOCKET_TABLES / table).open() as lines:
            for line in lines:
                if f": {wanted} " in line:
                    *_, uid, _, inode = line.split()[:10]
                    if inode != "0":  # a socket that its program has closed is listed as root's
                        return int(uid)
    return None


def _spelled(address: bytes, port: int) -> str:
    """Format an address as /proc/net/tcp does: in words of 32 bits, each in this machine's byte order."""
    return "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", address)) + f":{port:04X}"
