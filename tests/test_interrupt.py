"""Ctrl-C."""

from support import python_process

# The long call would take far longer than the timeout.
PRELUDE = """
import os, signal, threading
import numpy as np
import gtensor as gt

image = np.ones((8,) * 4, np.uint8)

def pull(count):
    return gt.pull(image, np.broadcast_to(3.5, (count, 4)), 7, "dft").numpy().sum()

def press_soon():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()

def interrupt():
    press_soon()
    try:
        pull(10**8)
    except KeyboardInterrupt:
        print("stopped", pull(2), flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def run(program):
    result = python_process(PRELUDE + program, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def test_long_work_stops_and_later_work_runs():
    assert run("interrupt(); interrupt()") == ["stopped 2"] * 2


def test_a_forked_child_and_its_parent_can_be_stopped():
    program = """
pull(2)
if os.fork() == 0:
    interrupt()
    os._exit(0)
os.wait()
interrupt()
"""
    assert run(program) == ["stopped 2"] * 2


def test_a_programs_own_handler_decides():
    program = """
pressed = []
signal.signal(signal.SIGINT, lambda *_: pressed.append(1))
press_soon()
while not pressed:
    total = pull(10**4)
print(total)
"""
    assert run(program) == ["10000"]


def test_pythons_handler_is_back_between_calls():
    program = """
pull(2)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("raised")
"""
    assert run(program) == ["raised"]
