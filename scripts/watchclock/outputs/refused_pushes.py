"""Names the rule by which GitHub refused a push, and what to do about it."""

import re

from watchclock.base.errors import REDO, GitError, PublishError

_OWNER = "Add its public key to an account as a signing key, and name that account in `publish.author`."


def refusal_of(error: GitError, *, for_a_pull: bool, is_signed: bool) -> PublishError:
    """`for_a_pull`: the push was to a pull request's own branch."""
    said = error.output.lower()
    if re.search(r"(verified|valid) signatures?|must be signed", said):
        if is_signed:
            return PublishError("The branch requires signed commits, and GitHub does not know the key.", _OWNER)
        remedy = f"Give the action `ssh_signing_key`, or set WATCHCLOCK_SIGNING_KEY. {_OWNER}"
        return PublishError("The branch requires signed commits.", remedy)
    if re.search(r"refusing to allow .* workflow", said):
        fault = "A workflow file changed during the run, and the work does not fit the newer commits."
        return PublishError(fault, REDO, final=True)
    if "gh001" in said:
        return PublishError(error.fault, "Put files of that size in Git LFS, or outside `publish.paths`.", final=True)
    if "gh008" in said:
        return PublishError(error.fault, "Install git-lfs where the job runs, and write real files.", final=True)
    # These rules hold on every branch, so a pull request would meet them too.
    if "cannot contain secrets" in said:
        fault = "GitHub's push protection found a secret in the work."
        return PublishError(fault, "Keep that value out of the published files.", final=True)
    if broken := re.search(r"file (path|extension|size)[^\n]*(restrict|exceed|limit)[^\n]*", said):
        fault = f"A push rule refuses a file ({broken[0].strip()[:200]})."
        return PublishError(fault, "Keep that file outside `publish.paths`, or change the rule.", final=True)
    if broken := re.search(r"(commit message|(?:author|committer) email)[^\n]* must [^\n]*", said):
        key = "publish.message" if broken[1] == "commit message" else "publish.author"
        return PublishError(f"A rule refuses the commit ({broken[0].strip()[:200]}).", f"Set `{key}` to fit the rule.")
    if not re.search(r"protected|rule violation|hook declined", said):
        return PublishError(error.fault, error.remedy)
    if for_a_pull:
        remedy = "A rule refuses the pull request's own branch. Choose another `publish.branch`, or exempt this one."
        return PublishError(error.fault, remedy)
    remedy = "The branch refuses direct pushes. Use `publish: {as: pr}`, or let this token bypass the rule."
    return PublishError(error.fault, remedy)
