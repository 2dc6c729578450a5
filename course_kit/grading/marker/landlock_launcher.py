"""A program that runs a command under Landlock, through the sandlock library.

python landlock_launcher.py WRITABLE READABLE... --hide HIDDEN... -- COMMAND...

The command can import from the current folder, where sandbox.py may have put links to the course's packages.
"""

import ctypes
import os
import platform
import signal
import sys
from pathlib import Path

import psutil
from sandlock import Handler, HandlerCtx, NotifAction, Sandbox

PR_SET_PDEATHSIG, PR_SET_SECUREBITS, PR_SET_CHILD_SUBREAPER = 1, 28, 36
SECBIT_NOROOT, SECBIT_NOROOT_LOCKED = 1, 2
# The system calls that change a file's permissions, owner, dates or attributes. The newest have only numbers here.
METADATA_CALLS: list[str | int] = [
    *("fchmod", "fchmodat", "fchown", "fchownat", "utimensat"),
    *("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"),
    *(("chmod", "chown", "lchown", "utime", "utimes", "futimesat") if platform.machine() == "x86_64" else ()),
    *(452, 463, 466, 469),  # fchmodat2, setxattrat, removexattrat, file_setattr
]


class DoNothing(Handler):  # type: ignore[misc]
    """Ignores a call that changes metadata, which Landlock does not guard. An error would break shutil.copy."""

    def handle(self, context: HandlerCtx) -> NotifAction:
        return NotifAction.returns(0)


def unused_ports() -> list[int]:
    """The ports that a server gets when it asks for any, less those at which something is listening already."""
    first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_bytes().split())
    taken = {each.laddr.port for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN}
    return [port for port in range(first, last + 1) if port not in taken]


def main(arguments: list[str]) -> int:
    hide, end = arguments.index("--hide"), arguments.index("--")
    (writable, *readable), hidden, command = arguments[:hide], arguments[hide + 1 : end], arguments[end + 1 :]
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # End with the grader.
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Adopt orphans, so that the grader can find them to stop them.
    # With root's capabilities, the command could make a device file for the disk in its own folder.
    if os.geteuid() == 0 and prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED, 0, 0, 0):
        sys.exit("root's capabilities cannot be dropped here; grade as an ordinary user")
    os.environ.pop("JPY_PARENT_PID", None)  # The kernel may not signal that process, and would take it for dead.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getcwd(), os.environ.get("PYTHONPATH")]))
    sandbox = Sandbox(
        fs_readable=[*readable, "/proc", "/dev/urandom", "/dev/zero"],
        fs_writable=[writable, os.devnull],
        fs_denied=hidden,
        net_allow_bind=[0],
        net_allow=[f"tcp://127.0.0.1:{','.join(map(str, unused_ports()))}"],
    )
    result = sandbox.run_with_handlers(command, [(call, DoNothing()) for call in METADATA_CALLS])
    sys.stderr.write(result.error or result.stderr.decode(errors="replace"))
    return int(result.exit_code)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
