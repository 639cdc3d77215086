"""Run a command under those restrictions of the systemd unit that need no running systemd.

It gets the unit's system-call filter and address families, no privileges, and a read-only file
system but for one folder. Usage: unshare -rm python confined.py UNIT WRITABLE COMMAND...
"""

import ctypes
import errno
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

ALLOW, REFUSE, EQUAL = 0x7FFF0000, 0x50000 | errno.EPERM, 4  # from seccomp.h


class Comparison(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("unused", ctypes.c_uint64),
    ]


def directives(unit, name):
    return re.findall(rf"^{name}=(.*)$", unit.read_text(), re.MULTILINE)


def expand(names):
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        listing = subprocess.check_output(["systemd-analyze", "syscall-filter", group], text=True)
        calls |= expand(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
    return calls


def filter_system_calls(unit):
    allowed, denied = directives(unit, "SystemCallFilter")
    calls = expand(allowed.split()) - expand(denied.removeprefix("~").split())
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(REFUSE))

    def allow(call, *comparison):
        number = seccomp.seccomp_syscall_resolve_name(call.encode())
        array = (Comparison * len(comparison))(*comparison)
        seccomp.seccomp_rule_add_array(rules, ALLOW, number, len(comparison), array)

    for call in calls - {"socket"}:
        allow(call)
    for family in directives(unit, "RestrictAddressFamilies")[0].split():
        allow("socket", Comparison(0, EQUAL, getattr(socket, family)))
    assert seccomp.seccomp_load(rules) == 0


def main(unit, writable, *command):
    subprocess.run(["mount", "--bind", writable, writable], check=True)
    for mount in {"/", *(mount_of(path) for path in (sys.prefix, __file__, "/tmp"))}:
        subprocess.run(["mount", "-o", "remount,bind,ro", mount], check=True)
    libc = ctypes.CDLL(None)
    for capability in range(64):
        libc.prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP: even root has none after exec
    filter_system_calls(Path(unit))
    os.execv(command[0], command)


def mount_of(path):
    return next(str(p) for p in (Path(path), *Path(path).parents) if p.is_mount())


if __name__ == "__main__":
    main(*sys.argv[1:])
