"""Presses Tab in a real shell on a terminal, and prints each line with _ at the cursor.

usage: complete.py bash|zsh COMPLETION_FILE LINE...
"""

import os
import pty
import re
import sys

SHELLS = {
    "bash": (["--norc"], 'source "$COMPLETION"'),
    "zsh": (
        ["-f"],
        'bindkey -e; mkdir -p fpath; cp "$COMPLETION" fpath/_gfilters; '
        "fpath=($PWD/fpath $fpath); autoload compinit; compinit -uD",
    ),
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found[1]


def main():
    shell, completion, *lines = sys.argv[1:]
    options, setup = SHELLS[shell]
    child, terminal = pty.fork()
    if not child:
        settings = {"COMPLETION": completion, "HOME": os.getcwd(), "INPUTRC": os.devnull}
        os.execvpe(shell, [shell, *options], {**os.environ, **settings, "PS1": "ready> "})
    read_until(terminal, "(ready> )")
    os.write(terminal, f"{setup}\n".encode())
    read_until(terminal, "(?s)\n.*(ready> )")
    for line in lines:
        # Control-A and control-E wrap the line in a command that prints it.
        os.write(terminal, f"{line}\t_\x01printf '<%s>\\n' '\x05'\n".encode())
        print(read_until(terminal, r"(?s)<(g[^\n]*)>\r\n.*ready> "))
    os.write(terminal, b"exit\n")
    os.waitpid(child, 0)


if __name__ == "__main__":
    main()
