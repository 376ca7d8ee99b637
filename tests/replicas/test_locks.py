"""What happens to others when the holder of a session's lock is slow, frozen or dead."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from replicas.callers import ROUTER, connect

HOLDER = """
import sys
from latent_scout.store import open_store
with open_store(sys.argv[1]).write() as db:
    db.lock_sessions(sys.argv[2:])
    print("locked", flush=True)
    sys.stdin.read()
"""


def test_only_a_live_replica_keeps_its_locks(replicas, study):
    def hold(session):
        command = [sys.executable, "-c", HOLDER, replicas[0].settings["store"], session.id]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.enter_context(holder)
        stack.callback(holder.kill)
        assert holder.stdout.readline() == b"locked\n"
        return holder

    with connect(replicas[0]) as scout, ThreadPoolExecutor() as threads, ExitStack() as stack:
        *held, free = (scout.session(study=study, **ROUTER) for _ in range(4))
        slow, frozen, dead = map(hold, held)
        frozen.send_signal(signal.SIGSTOP)
        behind_slow, behind_frozen, behind_dead = (threads.submit(each.next) for each in held)

        dead.kill()
        assert behind_dead.result().ids == [0]
        assert free.next().ids == [0]
        assert not behind_frozen.done()

        assert behind_frozen.result().ids == [0]
        assert not behind_slow.done()  # although it has been quiet for longer
        slow.stdin.close()
        assert slow.wait() == 0
        assert behind_slow.result().ids == [0]
