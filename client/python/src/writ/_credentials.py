"""The principal's key, which may be in a file that is renewed at any time, and a user's token."""

import codecs
import os
import re
import stat
import time
from pathlib import Path

import grpc

from writ._errors import CallFailed

Metadata = tuple[tuple[str, str], ...]

POLL_SECONDS = 0.01
# How long a file may be empty or missing while it is written again.
_RENEWAL_SECONDS = 0.5
_MAX_FILE_BYTES = 64 << 10
_FITS_HEADER = re.compile(r"[!-~]*")
_STRAY = "holds a space or a character that no key has: copy it again"


class Bearer:
    def __init__(self, key: str | None, key_file: str | os.PathLike[str] | None) -> None:
        if not key_file and key is None:
            key = os.environ.get("WRIT_KEY", "").strip()
            key_file = None if key else os.environ.get("WRIT_KEY_FILE")
        # The program may change its directory.
        self._path = Path(key_file).absolute() if key_file else None
        self._key = "" if key_file else (key or "").strip()
        self._failing: float | None = None
        self._fault = ""
        if not _FITS_HEADER.fullmatch(self._key):
            raise ValueError(f"the key {_STRAY}")
        while self.renewing():
            time.sleep(POLL_SECONDS)
        if key_file and not self._key:
            if os.fspath(key_file).startswith(("writ_", "eyJ")) and not os.path.lexists(key_file):
                raise ValueError("the key file's name looks like a key or a token: give the name of a file")
            raise ValueError(f"the key file {os.fspath(key_file)}: {self._fault}")

    def renewing(self) -> bool:
        """Reads the file again. True means that it has only just stopped giving a key, so it is worth a wait."""
        if self._path is None:
            return False
        try:
            self._key, self._failing = _read(self._path), None
        except (OSError, ValueError) as error:
            self._fault = str(error.strerror if isinstance(error, OSError) else error)
            since = self._failing = self._failing or time.monotonic()
            return time.monotonic() - since < _RENEWAL_SECONDS
        return False

    @property
    def metadata(self) -> Metadata:
        """Has the last key that was read. Whether that is still good is for the server to say."""
        return (("authorization", f"Bearer {self._key}"),) if self._key else ()


def user_metadata(token: str | None) -> Metadata:
    # gRPC would refuse such a token too, but with the token in its message.
    if not isinstance(token, str | None) or not _FITS_HEADER.fullmatch(token := (token or "").strip()):
        raise CallFailed(grpc.StatusCode.UNAUTHENTICATED, "the user's token must be ASCII text with no spaces")
    return (("writ-user-token", token),) if token else ()


def _read(path: Path) -> str:
    info = path.stat()
    if not stat.S_ISREG(info.st_mode) or info.st_size > _MAX_FILE_BYTES:  # Reading a pipe could block for ever.
        raise ValueError("it is not an ordinary file of at most 64 KiB")
    raw = path.read_bytes()
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    key = raw.decode("utf-16" if wide else "utf-8-sig", "replace").strip()
    if not key:
        raise ValueError("it holds no key")
    if not _FITS_HEADER.fullmatch(key):
        raise ValueError(f"it {_STRAY}")
    return key
