"""Signs a commit with the SSH key in WATCHCLOCK_SIGNING_KEY."""

from watchclock.base.errors import GitError
from watchclock.system.git import Git
from watchclock.system.held_folders import held_folder

KEY = "WATCHCLOCK_SIGNING_KEY"


def signed_commit(
    git: Git, tree: str, parent: str, message: str, author: tuple[str, str], signer: tuple[str, str]
) -> str:
    """GitHub looks for the key in the committer's account, so `signer` is the committer."""
    with held_folder() as folder:
        (key := folder / "key").touch(mode=0o600)
        key.write_text("\n".join([*(git.env.get(KEY) or "").splitlines(), ""]), encoding="utf-8")
        signing = git.with_config({"gpg.format": "ssh", "gpg.ssh.program": "ssh-keygen"}).with_variables(
            GIT_COMMITTER_NAME=signer[0],
            GIT_COMMITTER_EMAIL=signer[1],
            SSH_ASKPASS="false",
            SSH_ASKPASS_REQUIRE="force",
        )
        try:
            return signing.commit(tree, parent, message, author, f"--gpg-sign={key}")
        except GitError as error:
            remedy = f"`ssh_signing_key` ({KEY}) must hold a private SSH key that has no passphrase."
            raise GitError(f"The commit could not be signed: {error.fault}", remedy) from None
