"""Runs a command on a new terminal, and types Ctrl-C once it has printed "ready", or the
text that a first option --after gives.

Prints what the terminal showed, and exits with the command's status.
"""
import os
import pty
import signal
import sys

cue, command = b"ready", sys.argv[1:]
if command[0] == "--after":
    cue, command = command[1].encode(), command[2:]

child, terminal = pty.fork()
if child == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp(command[0], command)

shown = b""
has_typed = False
try:
    while chunk := os.read(terminal, 4096):
        shown += chunk
        if cue in shown and not has_typed:
            os.write(terminal, b"\x03")
            has_typed = True
except OSError:  # how a terminal says that its last user has gone
    pass
sys.stdout.buffer.write(shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
