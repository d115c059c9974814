"""A user's file as text, whether it is gzipped and whichever encoding it was saved in."""

import codecs
import gzip
import io
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paretolab.errors import InputError
from paretolab.io.files import first_bytes, reading

MAX_LINE_CHARACTERS = 100_000_000

# Among all encodings, a few rows are too little evidence. ASCII is the part that these share.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 1 << 16


def is_gzipped(path: Path) -> bool:
    return first_bytes(path, 2) == b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """The file's content, unpacked if it is gzipped."""
    with reading(path), gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        try:
            yield file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: it is gzipped, but cut or damaged ({error}).") from None


def check_file_size(path: Path, max_bytes: int) -> None:
    """For a reader that opens its file more than once, which a pipe or a device does not allow."""
    with reading(path):
        found = path.stat()
    if not stat.S_ISREG(found.st_mode):
        raise InputError(f"{path}: this is a folder, pipe or device. Name a file.")
    if found.st_size > max_bytes:
        raise InputError(f"{path}: it has {found.st_size:,} bytes, and the limit is {max_bytes:,}.")
    check_unpacked_size(path, max_bytes)


def check_unpacked_size(path: Path, max_bytes: int) -> None:
    if is_gzipped(path):
        with open_bytes(path) as file:
            size = 0
            while size <= max_bytes and (block := file.read(1 << 20)):
                size += len(block)
        if size > max_bytes:
            raise unpacks_too_large(path, max_bytes)


def unpacks_too_large(path: Path, max_bytes: int) -> InputError:
    return InputError(f"{path}: unpacked, it is larger than the limit of {max_bytes:,} bytes.")


def decoded(path: Path) -> Iterator[str]:
    """The text in pieces, with `\\n` for every line end. Undecodable bytes become U+FFFD.

    The first block that is not plain ASCII settles the encoding, so no file is ever held whole.
    """
    encoding, decoder = "ascii", None
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    with open_bytes(path) as file:
        while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
            if decoder is None or (encoding == "ascii" and not block.isascii()):
                encoding = _encoding(path, block)
                decoder = codecs.getincrementaldecoder(encoding)("replace")
            # Files that were joined end to end keep their byte order marks.
            yield line_ends.decode(decoder.decode(block)).replace("\ufeff", "")
    yield line_ends.decode(decoder.decode(b"", True) if decoder else "", True)


def _encoding(path: Path, block: bytes) -> str:
    import chardet

    # DOS ends a file with Ctrl-Z.
    found = chardet.detect(block.rstrip(b"\x1a"), include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252.")
    return found["encoding"]


def read_text(path: Path, max_characters: int) -> str:
    """A longer text is cut a little past `max_characters`, for the caller to refuse."""
    pieces, size = [], 0
    for piece in decoded(path):
        pieces.append(piece)
        if (size := size + len(piece)) > max_characters:
            break
    return "".join(pieces)


def line_blocks(path: Path) -> Iterator[str]:
    """The text in runs of whole lines, each of which ends in `\\n`."""
    line, begun, size = 1, list[str](), 0
    for piece in decoded(path):
        whole, end, rest = piece.rpartition("\n")
        if size + (piece.index(end) if end else len(piece)) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {line}: a line may have at most {MAX_LINE_CHARACTERS:,} characters."
            )
        if end:
            yield "".join([*begun, whole, end])
            line, begun, size = line + piece.count(end), [], 0
        begun.append(rest)
        size += len(rest)
    if last := "".join(begun).rstrip("\x1a"):
        yield last + "\n"


def read_lines(path: Path) -> Iterator[str]:
    """Without their line ends."""
    for block in line_blocks(path):
        yield from block[:-1].split("\n")


def quoted(text: str) -> str:
    """A piece of a user's file, short and printable enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:37]}...")
