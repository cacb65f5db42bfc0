"""A pydicom decoding plugin on imagecodecs: RLE and every JPEG family, without GPL code."""

from itertools import pairwise
from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

PLUGIN = "imagecodecs"
JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
JPEG_2000 = (
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)
SYNTAXES = (uid.RLELossless, *JPEG, *JPEG_2000, *uid.JPEGLSTransferSyntaxes)
LOSSY = (
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
    uid.HTJ2K,
    uid.JPEGExtended12Bit,
    uid.JPEGBaseline8Bit,
)
LOSSLESS = tuple(syntax for syntax in SYNTAXES if syntax not in LOSSY)
END_MARKER = b"\xff\xd9"
MOST_PADDING = 2**16


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    if runner.transfer_syntax == uid.RLELossless:
        return _decode_rle(encoded, runner)
    # Decoders fill in what is missing from a cut-off stream, which would read as "no fracture".
    if END_MARKER not in encoded[-1024:]:
        raise ValueError("the compressed stream has no end")
    # A stream that claims more pixels than the header does not fit, and is refused.
    room: Any = bytearray(int(runner.frame_length(unit="bytes")) * 2)
    if runner.transfer_syntax in JPEG:
        stored_as = "RGB" if runner.photometric_interpretation == "RGB" else None
        frame = imagecodecs.jpeg8_decode(encoded, colorspace=stored_as, out=room)
    elif runner.transfer_syntax in JPEG_2000:
        frame = imagecodecs.jpeg2k_decode(encoded, numthreads=2, out=room)
    else:
        frame = imagecodecs.jpegls_decode(encoded, out=room)
    if frame.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("the compressed image has another size than the header says")
    if runner.samples_per_pixel == 3:
        runner.set_option("planar_configuration", 0)
        if runner.transfer_syntax in JPEG or runner.photometric_interpretation in (
            "YBR_ICT",
            "YBR_RCT",
        ):
            runner.set_option("photometric_interpretation", "RGB")
    runner.set_option("bits_allocated", 8 * frame.itemsize)
    return frame.tobytes()


def _decode_rle(encoded: bytes, runner: DecodeRunner) -> bytes:
    """Segment by segment: some encoders pad each, which would shift those after it."""
    count, *starts = np.frombuffer(encoded, "<u4", 16).tolist()
    depth, pixels = runner.bits_allocated // 8, runner.rows * runner.columns
    if count != depth * runner.samples_per_pixel:
        raise ValueError("the compressed image has another depth than the header says")
    frame = np.empty((runner.samples_per_pixel, pixels, depth), np.uint8)
    for index, (start, end) in enumerate(pairwise([*starts[:count], len(encoded)])):
        segment = _unpacked(encoded[start:end], pixels + MOST_PADDING)
        # The most significant byte comes first. A segment that is too short raises.
        frame[index // depth, :, -1 - index % depth] = np.frombuffer(segment, np.uint8, pixels)
    runner.set_option("planar_configuration", 1)
    return frame.tobytes()


def _unpacked(segment: bytes, room: int) -> bytes | bytearray:
    try:
        return imagecodecs.packbits_decode(segment, out=room)
    except imagecodecs.PackbitsError:  # The byte that makes its length even is not always zero.
        return imagecodecs.packbits_decode(segment[:-1], out=room)


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, decode_frame.__name__))
