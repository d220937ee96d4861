"""Presses Tab in real shells. Those that are not installed are skipped."""

import os
import pty
import re
import shutil

from rig import TOOL, ToolTest

# What is typed after `dquob`, and the words that the command then gets.
TYPED = {
    "expl\t": "explain",
    "help keyg\t": "help keygen",
    "sub --on-s\tla\t": "sub --on-slow latest",
    "sub --from tcp://127.0.0.1:1 --format=cs\t": "sub --from tcp://127.0.0.1:1 --format=csv",
    "run air=air\t": "run air=air.csv",
    "run --schema air=sch\t": "run --schema air=schema.fbs",
    "run -f que\t": "run -f query.sql",
    "serve --actions plu\t": "serve --actions plugins",
    "rules ipc://node ena\t": "rules ipc://node enable",
    # Neither a count nor the word after `stats` is a file, and `ls` has no such option.
    "run --count que\t": "run --count que",
    "stats que\t": "stats que",
    "ls --summ\t": "ls --summ",
}


def plain(words):
    """Shells differ in what they put after an option or a folder."""
    return words.replace("--on-slow=", "--on-slow ").removesuffix("/")


class CompletionTest(ToolTest):
    def setUp(self):
        super().setUp()
        for name in ("air.csv", "schema.fbs", "query.sql", "plum.txt"):
            self.write(name, "")
        (self.folder / "plugins").mkdir()

    def script(self, shell, name):
        if not shutil.which(shell):
            self.skipTest(f"{shell} is not installed")
        return self.write(name, self.tool("completion", shell).out)

    def check_typing(self, command, start):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "dumb"}
        self.start_program(
            "setsid", "-c", *command, stdin=theirs, stdout=theirs, stderr=theirs, env=env
        )
        os.close(theirs)

        def enter(line):
            """Types the line, and gives what is shown up to the next prompt."""
            os.write(ours, line.encode() + b"\n")
            shown = ""
            while not re.search(r"<<.*>>.*ready", shown, re.DOTALL):
                shown += os.read(ours, 4096).decode()
            return re.findall(r"<<(.*)>>", shown)[-1]

        enter(start + """; PS1=rea"dy "; dquob() { printf '<%s>\\n' "<$*>"; }; dquob""")
        for typed, words in TYPED.items():
            self.assertEqual(plain(enter("dquob " + typed)), words)

    def test_bash(self):
        script = self.script("bash", "dquob.bash")
        self.check_typing(("bash", "--norc", "-i"), f"source {script}")

    def test_zsh_from_its_path_of_functions(self):
        self.script("zsh", "_dquob")
        self.check_typing(("zsh", "-fi"), "fpath=($PWD $fpath); autoload compinit; compinit -u -D")

    def test_zsh_sourced(self):
        script = self.script("zsh", "dquob.zsh")
        self.check_typing(("zsh", "-fi"), f"autoload compinit; compinit -u -D; source {script}")

    def test_fish(self):
        script = self.script("fish", "dquob.fish")
        env = {"PATH": f"{TOOL.parent}:{os.environ['PATH']}", "HOME": str(self.folder)}
        for line, offers in {
            "expl": ["explain"],
            "sub --on-slow ": ["block", "drop", "latest"],
            "run air=air": ["air=air.csv"],
            "serve --actions plu": ["plugins/"],
            "rules ipc://node ena": ["enable"],
            "run --count que": [],
            "ls --summ": [],
        }.items():
            code = f"source {script}; complete -C 'dquob {line}'"
            shown = self.start_program("fish", "-c", code, env=env).finish()
            self.assertEqual([row.split("\t")[0] for row in shown.out.splitlines()], offers)
            self.assertEqual(shown.err, "")

    def test_every_option_in_the_help_is_offered(self):
        script = self.script("bash", "dquob.bash")
        commands = re.findall(r"^  ([a-z]+)  +[A-Z]", self.tool("--help").out, re.MULTILINE)
        self.assertIn("serve", commands)
        for command in commands:
            text = self.tool(command, "--help").out
            options = re.findall(r"^  (--?[\w-]+)", text.partition("Examples:")[0], re.MULTILINE)
            code = f"""source {script}; COMP_LINE='dquob {command} -' COMP_POINT=99 _dquob
                echo "${{COMPREPLY[@]}}" """
            offered = self.start_program("bash", "-c", code).finish().out.split()
            self.assertEqual(offered, ["--help", *options])

    def test_an_unknown_shell_is_refused(self):
        self.assertIn("bash, zsh or fish", self.refusal("completion", "tcsh"))
