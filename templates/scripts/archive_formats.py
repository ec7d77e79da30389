"""Reads the entries of a .tar.gz or a .zip into one form, and writes nothing."""

import enum
import functools
import gzip
import math
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, cast

from archive_refusal import Refusal, quoted

MAX_INDEX_BYTES = 32 * 2**20
MAX_BYTES_OF_ALL_HEADERS = 256 * 2**20
# What the libraries raise for a damaged archive. tarfile recurses for each extended header.
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    ValueError,
    NotImplementedError,
    RecursionError,
)

_GZIP_START, _ZIP_STARTS = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ENCRYPTED, _ZIP_UTF_8 = 0x1, 0x800
_MADE_ON_WINDOWS = 0
_LONGEST_LINK = 4096


class Kind(enum.Enum):
    FILE = enum.auto()
    FOLDER = enum.auto()
    LINK = enum.auto()
    HARD_LINK = enum.auto()
    SPECIAL = enum.auto()


class Entry(NamedTuple):
    name: str
    kind: Kind
    size: int
    target: str  # of a link
    open: Callable[[], IO[bytes]]


def is_archive(file: IO[bytes]) -> bool:
    return _start_of(file).startswith((_GZIP_START, *_ZIP_STARTS))


def entries_of(file: IO[bytes]) -> Iterator[Entry]:
    """Yields them one by one, so that the caller can stop at a limit. Open none before the last is out."""
    if not is_archive(file):
        raise Refusal("the download is neither a .tar.gz nor a .zip", "url")
    return _of_tar(file) if _start_of(file).startswith(_GZIP_START) else _of_zip(file)


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    return start


class _BoundedReads:
    """Both libraries take an index or a header into memory whole, whatever size it claims."""

    def __init__(self, file: IO[bytes] | gzip.GzipFile) -> None:
        self._file = file
        # A sum, since newer versions of tarfile read a long header in small pieces.
        self.bytes_left: float = MAX_INDEX_BYTES

    def read(self, size: int = -1) -> bytes:
        # Only zipfile gives no size, for the last 64 KiB.
        self.bytes_left -= max(size, 0)
        if self.bytes_left < 0:
            raise Refusal(f"its index or a header is past the limit of {MAX_INDEX_BYTES >> 20} MiB")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _of_tar(file: IO[bytes]) -> Iterator[Entry]:
    stream = gzip.GzipFile(fileobj=file, mode="rb")
    bounded = _BoundedReads(stream)
    tar = tarfile.TarFile(fileobj=cast(IO[bytes], bounded))
    open_member = cast(Callable[[tarfile.TarInfo], IO[bytes]], tar.extractfile)
    header_bytes = end_of_previous = 0
    for member in tar:
        if member.size < 0:
            raise tarfile.ReadError
        # tarfile keeps every header in memory, and no file's size counts them.
        header_bytes += member.offset_data - end_of_previous
        end_of_previous = tar.offset
        if header_bytes > MAX_BYTES_OF_ALL_HEADERS:
            raise Refusal(f"its headers are past the limit of {MAX_BYTES_OF_ALL_HEADERS >> 20} MiB")
        opener = functools.partial(open_member, member)
        yield Entry(member.name, _kind_in_tar(member), member.size, member.linkname, opener)
        bounded.bytes_left = MAX_INDEX_BYTES
    bounded.bytes_left = math.inf
    # tarfile takes a damaged header for the end, and gzip compares its checksum only at the real one.
    if any(stream.read(2**20)):
        raise tarfile.ReadError


def _kind_in_tar(member: tarfile.TarInfo) -> Kind:
    if member.isfile():
        return Kind.FILE
    if member.isdir():
        return Kind.FOLDER
    if member.issym():
        return Kind.LINK
    return Kind.HARD_LINK if member.islnk() else Kind.SPECIAL


def _of_zip(file: IO[bytes]) -> Iterator[Entry]:
    bounded = _BoundedReads(file)
    archive = zipfile.ZipFile(cast(IO[bytes], bounded))
    bounded.bytes_left = math.inf
    for member in archive.infolist():
        name = _name_in_zip(member)
        if member.flag_bits & _ZIP_ENCRYPTED:
            raise Refusal(f"{quoted(name)} is encrypted")
        # zipfile can't bound the memory that the other methods take.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(f"{quoted(name)} is compressed by another method than deflate")
        kind, target = _kind_in_zip(member, name), ""
        if kind is Kind.LINK:
            with archive.open(member) as link:
                target = link.read(_LONGEST_LINK).decode(errors="surrogateescape")
        yield Entry(name, kind, member.file_size, target, functools.partial(archive.open, member))


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    """docs/sites.md promises names in UTF-8 and in the DOS code page, and zipfile reads only one."""
    name = member.orig_filename
    if not member.flag_bits & _ZIP_UTF_8:
        # Many tools write UTF-8 without saying so, which zipfile has read as the DOS code page.
        try:
            name = name.encode("cp437").decode()
        except UnicodeDecodeError:
            name = member.filename
    return name.replace("\\", "/") if member.create_system == _MADE_ON_WINDOWS else name


def _kind_in_zip(member: zipfile.ZipInfo, name: str) -> Kind:
    file_type = stat.S_IFMT(member.external_attr >> 16)
    if name.endswith("/") or file_type == stat.S_IFDIR:
        return Kind.FOLDER
    if file_type == stat.S_IFLNK:
        return Kind.LINK
    return Kind.FILE if file_type in (0, stat.S_IFREG) else Kind.SPECIAL
