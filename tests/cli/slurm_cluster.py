"""A real Slurm of one node, in a temporary folder, that listens on loopback only."""

import getpass
import ipaddress
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "ss")
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldDebug=error
SlurmdDebug=error
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=usual Nodes=node Default=YES
PartitionName=other Nodes=node
"""


def can_stay_on_loopback():
    """Slurm listens on the address of the machine's name, whatever its settings say."""
    try:
        return ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback
    except OSError:
        return False


def output_of(*command):
    return subprocess.check_output(command, text=True)


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.2)


def free_ports():
    with socket.socket() as one, socket.socket() as other:
        one.bind(("127.0.0.1", 0))
        other.bind(("127.0.0.1", 0))
        return {"controller_port": one.getsockname()[1], "node_port": other.getsockname()[1]}


@contextmanager
def daemon(*command):
    """setpriv has the kernel end it, should the test itself be killed."""
    with subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command]) as process:
        try:
            yield process
        finally:
            process.terminate()


def listening_addresses(daemons):
    sockets = output_of("ss", "--listening", "--tcp", "--udp", "--numeric", "--processes")
    return [
        line.split()[4].rpartition(":")[0]
        for line in sockets.splitlines()
        if any(f"pid={process.pid}," in line for process in daemons)
    ]


def empty_the_queue():
    subprocess.run(["scancel", f"--user={getpass.getuser()}"], check=True)
    wait_until(lambda: not output_of("squeue", "--noheader"), "the queue is empty")


@contextmanager
def running_slurm():
    """Gives the daemons. Meanwhile, Slurm's commands reach this cluster and no other."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        host = socket.gethostname().partition(".")[0]
        settings = SETTINGS.format(folder=folder, host=host, user=getpass.getuser(), **free_ports())
        (folder / "slurm.conf").write_text(settings)
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        sites_own = ("SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(sites_own)}
        environment |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCH_PATH}
        stack.enter_context(mock.patch.dict(os.environ, environment, clear=True))

        subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        paths = [f"--{option}={folder}/munge.{ending}" for option, ending in files.items()]
        daemons = [stack.enter_context(daemon("munged", "--foreground", "--force", *paths))]
        wait_until((folder / "munge.socket").exists, "munged listens")
        daemons.append(stack.enter_context(daemon("slurmctld", "-D")))
        wait_until(lambda: listening_addresses(daemons), "slurmctld listens")
        daemons.append(stack.enter_context(daemon("slurmd", "-D", "-N", "node")))
        wait_until(lambda: output_of("sinfo", "-h", "-o", "%T").split() == ["idle"], "it is idle")
        stack.callback(empty_the_queue)
        yield daemons
