"""From a parsed file to its pixels, beside each of pydicom's decoders that is not under the GPL."""

from contextlib import suppress
from functools import partial
from statistics import median

from pydicom import dcmread
from pydicom.pixels import get_decoder, pixel_array

from benchmarks.speed.table import compared, in_turns, row, seconds_of, spread
from pipelines.reading.dicom import stored_values

TURNS = 15
# pylibjpeg's plugin for JPEG is under the GPL, and the `benchmark` extra leaves it out.
RIVALS = ("gdcm", "pillow", "pydicom", "pyjpegls", "pylibjpeg")


def rows(data, _):
    import gdcm  # noqa: F401 - without the `benchmark` extra, the rivals would be too few

    for path in sorted(data.glob("wg04/*.dcm")):
        dataset = dcmread(path)
        syntax, rivals = dataset.file_meta.TransferSyntaxUID, {}
        for name in set(RIVALS) & set(get_decoder(syntax).available_plugins):
            with suppress(RuntimeError):  # Not each takes every bit depth.
                pixel_array(dataset, decoding_plugin=name)
                rivals[name] = partial(pixel_array, decoding_plugin=name)
        timed = [partial(seconds_of, each) for each in (stored_values, *rivals.values())]
        ours, *theirs = ([1000 * s for s in each] for each in in_turns(timed, [dataset] * TURNS))
        named = zip(rivals, theirs, strict=True)
        fastest = min(named, key=lambda pair: median(pair[1]), default=None)
        work = f"Decoding {syntax.name.partition(' (')[0].partition(',')[0]}, {path.stem}"
        yield compared(work, "ms", ours, *fastest) if fastest else row(work, spread(ours, "ms"))
