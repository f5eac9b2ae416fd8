"""Run by Debian's python3, in an enclave and under QEMU."""

import mmap
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

total, lock = 0, threading.Lock()


def add():
    global total
    for _ in range(2000):
        with lock:
            total += 1


threads = [threading.Thread(target=add) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("total", total)

signal.signal(signal.SIGVTALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
    while True:
        pass
except KeyboardInterrupt:
    print("interrupted")

used = time.process_time()
time.sleep(0.3)
print("slept", time.process_time() - used < 0.1)

shared = mmap.mmap(-1, 8192)
if not (child := os.fork()):
    shared[:5] = b"child"
    os.kill(os.getpid(), signal.SIGSTOP)
    os._exit(3)
print("stopped", os.waitpid(child, os.WUNTRACED)[1], shared[:5])
os.kill(child, signal.SIGCONT)
print("ended", os.waitid(os.P_PIDFD, os.pidfd_open(child), os.WEXITED).si_status)

own = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE)
own[0] = 7
own.resize(5 << 20)
print("resized", own[0], own[-1])

shell = sys.argv[1]
done = subprocess.run([shell, "-c", "read word; echo $word; kill $$"], input=b"hi\n", stdout=-1)
print("shell", done.stdout, done.returncode)
try:
    subprocess.run([shell, "-c", "kill -STOP $$"], timeout=0.05, start_new_session=True)
except subprocess.TimeoutExpired:
    print("timed out", flush=True)

with ProcessPoolExecutor(2) as pool:
    print("powers", list(pool.map(pow, range(5), range(5))))
print("children", sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) > 0)
