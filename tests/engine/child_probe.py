"""Runs in a child process."""

import os
from pathlib import Path


def describe(link):
    link.send((os.getpid(), os.path.samestat(os.fstat(0), Path(os.devnull).stat())))
    link.receive()
