"""Tells whether two patches make the same change, though the files around it have moved on."""

import hashlib
import re

# Line numbers, and the ids of a text file's two versions, change with any edit elsewhere in that file.
_POSITION = re.compile(rb"^(?:@@ .*|index \S+(?: \d+)?(?=\n--- ))$", re.MULTILINE)
# A binary file is known by the id of its new version.
_BINARY = re.compile(rb"^index \w+\.\.(\w+).*\nGIT binary patch\n(?:(?!diff --git ).*\n)*+", re.MULTILINE)


def fingerprint(patch: bytes) -> str:
    return hashlib.sha256(_POSITION.sub(b"", _BINARY.sub(rb"\1\n", patch))).hexdigest()[:20]
