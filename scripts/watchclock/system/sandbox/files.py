"""Where one sandbox keeps its files. Every command imports this, so it does without `pathlib`."""

# As a command sees them.
HOME = "/sandbox/home"
PROGRAMS = "/sandbox/bin"


class SandboxFiles:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.bounds = f"{folder}/bounds.json"  # What the job allows.
        self.programs = f"{folder}/programs.json"
        self.layout = f"{folder}/layout.json"  # What that means on this machine. Written before the first command.
        self.launch = f"{folder}/launch"  # The part of that which every command needs, in a form that is quick to read.
        self.fault = f"{folder}/fault"  # Why the sandbox did not start, or did not hold.
        self.refused = f"{folder}/refused-hosts"
        self.adopted = f"{folder}/adopted"  # The last commit that came over to the real branch.
        self.shell = f"{folder}/shell"  # Claude Code starts its commands through this.
        self.before_call = f"{folder}/before-call"  # Refuses every tool while the sandbox is off.
        # Commands write in these three, so nothing in them is trusted.
        self.tmp = f"{folder}/tmp"
        self.home = f"{folder}/home"
        self.git = f"{folder}/git"

    def note_fault(self, fault: str, remedy: str = "") -> None:
        with open(self.fault, "a", encoding="utf-8") as file:
            print(" ".join(fault.split()), remedy, sep="\t", file=file)
