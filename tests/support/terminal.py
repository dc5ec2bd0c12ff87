"""Runs a bash script in a new pseudo-terminal, and prints what a user would have seen there.

usage: terminal.py COLUMNS SCRIPT

Each state of the cursor's line that was later overwritten or erased is printed as `passing: TEXT`,
and each line left at the end as `final: TEXT`. Long lines wrap. The script can wait for something
to be seen, as the file `seen` gets at once all that the terminal does. The exit status is the
script's."""

import fcntl
import os
import pty
import re
import struct
import sys
import termios

TOKEN = re.compile(r"\x1b\[K|\r|\n|[^\x1b\r\n]+")


class Screen:
    def __init__(self, columns):
        self.columns, self.cursor = columns, 0
        self.lines, self.passed = [""], []

    def replace_line(self, line):
        if not line.startswith(self.lines[-1]):
            self.passed.append(self.lines[-1])
        self.lines[-1] = line

    def put(self, text):
        while text:
            if self.cursor == self.columns:
                self.take("\r")
                self.take("\n")
            room = self.columns - self.cursor
            part, text = text[:room], text[room:]
            line, end = self.lines[-1].ljust(self.cursor), self.cursor + len(part)
            self.replace_line(line[: self.cursor] + part + line[end:])
            self.cursor = end

    def take(self, token):
        if token == "\r":
            self.cursor = 0
        elif token == "\n":
            self.lines.append("")
        elif token == "\x1b[K":
            # The rest of an older, longer text is there too briefly to count as a state.
            if self.cursor:
                self.lines[-1] = self.lines[-1][: self.cursor]
            else:
                self.replace_line("")
        else:
            self.put(token)


def read_all(terminal):
    received = b""
    with open("seen", "wb", buffering=0) as seen:
        while True:
            try:
                received += (piece := os.read(terminal, 1 << 16))
            except OSError:
                return received.decode()
            seen.write(piece)


def main():
    columns, script = int(sys.argv[1]), sys.argv[2]
    child, terminal = pty.fork()
    if not child:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        os.environ["TERM"] = "xterm"
        os.execvp(
            "timeout",
            ["timeout", "--foreground", "60", "env", "--default-signal", "bash", "-c", script],
        )
    screen = Screen(columns)
    for token in TOKEN.findall(read_all(terminal)):
        screen.take(token)
    for line in screen.passed:
        print("passing:", line)
    for line in screen.lines if screen.lines[-1] else screen.lines[:-1]:
        print("final:", line)
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    main()
