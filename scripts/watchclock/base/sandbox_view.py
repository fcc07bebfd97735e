"""Which of the machine's paths a sandbox shows. The guard asks this on every call, so it imports nothing."""

GOOGLE_LOGIN = "gha-creds-"  # Google's sign-in step writes such a file into the workspace, often after the gate.


class SandboxView:
    """Each list has absolute paths, and each question takes a path with its links resolved."""

    def __init__(
        self,
        *,
        writable: list[str],
        locked: list[str],  # Read-only, though they lie in a writable folder.
        unlocked: list[str],  # Writable again, below those.
        shown: list[str],
        hidden: list[str],  # Not to be read, though they lie in a shown or writable folder.
    ) -> None:
        self.writable = writable
        self.locked = locked
        self.unlocked = unlocked
        self.shown = shown
        self.hidden = hidden

    def can_read(self, path: str) -> bool:
        above = [folder for folder in (*self.hidden, *self.shown, *self.writable) if is_under(path, [folder])]
        is_gits = is_under(path, self.writable) and ".git" in path.split("/")  # Commands see a copy.
        return bool(above) and max(above, key=len) not in self.hidden and not is_gits

    def can_write(self, path: str) -> bool:
        is_locked = is_under(path, self.locked) and not is_under(path, self.unlocked)
        return is_under(path, self.writable) and self.can_read(path) and not is_locked


def is_under(path: str, folders: "list[str] | tuple[str, ...] | set[str]") -> bool:
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)
