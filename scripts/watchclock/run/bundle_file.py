"""A bundle as one file, for its way from one runner to another: JSON in gzip, whose checksum shows any damage."""

import gzip
import json
import zlib
from pathlib import Path

from pydantic import ValidationError

from watchclock.base.errors import WatchclockError
from watchclock.base.secrets import redact_json
from watchclock.run.bundle import Bundle
from watchclock.system.files import replace_file

MAX_BYTES = 256 * 1024 * 1024  # Unpacked. It holds the largest patch that may be published, twice encoded.
# Parsing needs memory for each value, so the number of values is limited too.
_MAX_VALUES = 500_000


class BundleRefused(WatchclockError):
    """The bundle is not one that settle may act on."""


def write_bundle(path: Path, bundle: Bundle, secrets: tuple[str, ...]) -> None:
    whole = bundle.to_json() | redact_json(bundle.manifest(), secrets)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, gzip.compress(json.dumps(whole).encode(), compresslevel=1, mtime=0))


def read_bundle(path: Path) -> Bundle:
    try:
        data = _unpacked(path) if path.stat().st_size <= MAX_BYTES else None
        if data is None or len(data) > MAX_BYTES or sum(map(data.count, (b",", b"[", b"{"))) > _MAX_VALUES:
            raise BundleRefused(f"It is too large: the limit is {MAX_BYTES:,} bytes and {_MAX_VALUES:,} values.")
        whole = json.loads(data, parse_constant=_no_constant)
        if isinstance(whole, dict) and isinstance(whole.get("v"), int) and whole["v"] > Bundle.v:
            raise BundleRefused(f"It has format {whole['v']}.", "Use the same release of watchclock in all three jobs.")
        return Bundle.from_manifest(whole)
    except ValidationError as errors:
        place = ".".join(map(str, errors.errors()[0]["loc"]))[:100]
        raise BundleRefused(f"It is damaged: `{place or 'bundle'}` is missing or of the wrong type.") from None
    except (OSError, zlib.error, ValueError, RecursionError) as error:
        raise BundleRefused(f"It is damaged ({str(error)[:100]}).") from None


def _unpacked(path: Path) -> bytearray:
    """Stops once past the limit. Not gzip.open, which takes minutes to pass over padding after the data."""
    data, stream = bytearray(), zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    with path.open("rb") as file:
        while not stream.eof and (piece := file.read(4096)):
            data += stream.decompress(piece)
            if len(data) > MAX_BYTES:
                return data
        if not stream.eof or stream.unused_data or file.read(1):
            raise ValueError("other data follows its end" if stream.eof else "its end is missing")
    return data


def _no_constant(word: str) -> None:
    raise ValueError(f"{word} is not a number")
