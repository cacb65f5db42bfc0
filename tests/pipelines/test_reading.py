import subprocess

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame

from models.geometry import Size, shrink
from pipelines.reading import dicom_file
from pipelines.reading.problems import OutOfScopeError, UnreadableError, UnusableError
from pipelines.reading.radiograph import to_working_size, working_size
from pipelines.reading.reader import read
from tests.support.images import LEG, encoded, radiograph, ramp, saved
from tests.support.servers import program

STORED = ramp(top=1000, dtype=np.uint16)


@pytest.fixture
def shown(tmp_path):
    return lambda dataset: read(saved(dataset, tmp_path / "image")).picture().pixels


def table(first, entries):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first, 16])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [item]


def compressed(dataset, syntax, stream):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([stream])
    return dataset


@pytest.mark.parametrize("syntax", ["J2KI", "J2KR", "JLSL", "JLSN", "JPLL", "JPLY", "RLE"])
def test_each_transfer_syntax_shows_the_same_leg(data, syntax):
    difference = read(data / f"wg04/RG3_{syntax}.dcm").picture().pixels - read(LEG).picture().pixels
    assert np.abs(difference).mean() <= (0.004 if syntax in ("J2KI", "JLSN", "JPLY") else 0)


@pytest.mark.parametrize(
    "command",
    [
        "dcmconv +ti",
        "dcmconv +tb",
        "dcmconv +td",
        "dcmconv +ti -F",
        "dcmcrle",
        "dcmcjpeg +e1",
        "dcmcjpeg +el",
        "dcmcjpls",
    ],
)
@pytest.mark.parametrize(
    "pixels",
    [STORED, ramp(), np.dstack([ramp(), ramp()[::-1], ramp() // 2])],
    ids=["16", "8", "rgb"],
)
def test_what_dcmtk_writes_without_loss_reads_the_same(tmp_path, command, pixels):
    name, *options = command.split()
    plain = saved(radiograph(pixels), tmp_path / "plain")
    subprocess.run([program(name), *options, plain, tmp_path / "converted"], check=True)
    assert np.array_equal(read(tmp_path / "converted").brightness, read(plain).brightness)


def test_a_colour_jpeg_capture_keeps_its_colours(tmp_path):
    plain = saved(radiograph(np.dstack([ramp()] * 3)), tmp_path / "plain")
    subprocess.run([program("dcmcjpeg"), "+eb", plain, tmp_path / "jpeg"], check=True)
    assert read(tmp_path / "jpeg").colour_share == 0
    assert read(tmp_path / "jpeg").brightness == pytest.approx(ramp(), abs=12)


def test_real_cr_shows_white_bone_and_no_margins():
    picture = read(LEG).picture()
    tibia, air, margin = (picture.pixels[200, column] for column in (445, 260, 60))
    assert tibia > 0.6
    assert air < 0.1
    assert margin == 0
    assert picture.from_source.box_back(picture.field) == pytest.approx(
        [450, 0, 1250, 1760], abs=40
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {"PhotometricInterpretation": "MONOCHROME1"},
        {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        {"PresentationLUTShape": "INVERSE"},
        {"RescaleSlope": -2, "RescaleIntercept": 50},
        {"ModalityLUTSequence": table(0, range(1000, -1, -1))},
        {"VOILUTSequence": table(0, range(1000, -1, -1)), "WindowCenter": 10, "WindowWidth": 5},
    ],
)
def test_polarity_is_restored_once(shown, attributes):
    assert shown(radiograph(1000 - STORED, **attributes)) == pytest.approx(
        shown(radiograph(STORED)), abs=1e-3
    )


def test_the_first_window_applies_after_the_rescale(shown):
    windowed = radiograph(
        STORED, RescaleSlope=2, RescaleIntercept=-100, WindowCenter=[1400, 5], WindowWidth=[1000, 5]
    )
    assert shown(windowed) == pytest.approx(np.clip((STORED - 500.0) / 500, 0, 1), abs=0.005)


def test_a_sigmoid_window_is_honoured(shown):
    curve = 1 / (1 + np.exp(-4 * (STORED - 700.0) / 600))
    dataset = radiograph(STORED, WindowCenter=700, WindowWidth=600, VOILUTFunction="SIGMOID")
    assert shown(dataset) == pytest.approx((curve - curve.min()) / np.ptp(curve), abs=0.005)


@pytest.mark.parametrize("width", [0, ""])
def test_a_meaningless_window_is_passed_over(shown, width):
    assert np.array_equal(
        shown(radiograph(STORED, WindowCenter=0, WindowWidth=width)), shown(radiograph(STORED))
    )


def test_padding_is_black_and_does_not_dim_the_image(shown):
    padded = STORED.copy()
    padded[:10, 20:30], padded[:10, 30:40] = 60000, 60500
    dataset = radiograph(padded)
    dataset.add_new("PixelPaddingValue", "US", 61000)
    dataset.add_new("PixelPaddingRangeLimit", "US", 60000)
    assert not shown(dataset)[:10, 20:40].any()
    assert shown(dataset)[10:] == pytest.approx(shown(radiograph(STORED))[10:], abs=0.01)


@pytest.mark.parametrize(
    "shutter",
    [
        {
            "ShutterShape": "RECTANGULAR",
            "ShutterLeftVerticalEdge": 45,
            "ShutterRightVerticalEdge": 75,
            "ShutterUpperHorizontalEdge": 5,
            "ShutterLowerHorizontalEdge": 35,
        },
        {
            "ShutterShape": "CIRCULAR",
            "CenterOfCircularShutter": [20, 60],
            "RadiusOfCircularShutter": 15,
        },
        {
            "ShutterShape": "POLYGONAL",
            "VerticesOfThePolygonalShutter": [5, 60, 20, 75, 35, 60, 20, 45],
        },
    ],
)
def test_shutters_hide_what_lies_outside(tmp_path, shutter):
    rows, columns = np.nonzero(
        ~read(saved(radiograph(STORED, **shutter), tmp_path / "image")).hidden
    )
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == pytest.approx(
        (4, 34, 44, 74), abs=1
    )


def test_a_16_bit_png_keeps_its_depth_and_a_jpeg_its_rotation(tmp_path):
    Image.fromarray(STORED).save(tmp_path / "deep.png")
    assert np.array_equal(read(tmp_path / "deep.png").brightness, STORED)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(ramp()).save(tmp_path / "turned.jpg", exif=exif)
    assert read(tmp_path / "turned.jpg").source_size == (60, 80)


@pytest.mark.parametrize(
    ("attributes", "error", "reason"),
    [
        ({"SOPClassUID": uid.CTImageStorage}, OutOfScopeError, "CT Image"),
        (
            {"SOPClassUID": uid.SecondaryCaptureImageStorage, "Modality": "US"},
            OutOfScopeError,
            "modality US",
        ),
        (
            {"SOPClassUID": uid.DigitalXRayImageStorageForProcessing},
            UnusableError,
            "For Processing",
        ),
        ({"NumberOfFrames": 2}, UnusableError, "multi-frame"),
        ({"Manufacturer": "Hairline"}, OutOfScopeError, "own results"),
        ({"PixelData": None}, UnreadableError, "no pixel data"),
        ({"Rows": 60000, "Columns": 60000}, UnreadableError, "the limit is"),
        ({"Rows": 600}, UnreadableError, "truncated"),
    ],
)
def test_each_refusal_gives_its_reason(shown, attributes, error, reason):
    with pytest.raises(error, match=reason):
        shown(radiograph(**attributes))


def test_a_cut_off_or_oversized_stream_is_not_filled_in(shown):
    stream = imagecodecs.jpeg8_encode(ramp())
    assert shown(compressed(radiograph(), uid.JPEGBaseline8Bit, stream)).shape == (60, 80)
    for damaged in (stream[:-200], imagecodecs.jpeg8_encode(ramp(900, 900))):
        with pytest.raises(UnreadableError, match="truncated or damaged"):
            shown(compressed(radiograph(), uid.JPEGBaseline8Bit, damaged))


def test_a_file_that_inflates_past_the_limit_is_refused(shown, monkeypatch):
    monkeypatch.setattr(dicom_file, "MAX_FILE_BYTES", 100_000)
    dataset = radiograph(np.zeros((1000, 1000), np.uint8))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    with pytest.raises(UnreadableError, match="once inflated"):
        shown(dataset)


WHOLE_FILES = [
    encoded(radiograph(STORED)),
    encoded(
        compressed(
            radiograph(STORED),
            uid.JPEG2000Lossless,
            imagecodecs.jpeg2k_encode(STORED, codecformat="j2k"),
        )
    ),
    imagecodecs.png_encode(STORED),
    imagecodecs.jpeg8_encode(ramp()),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(whole=st.sampled_from(WHOLE_FILES), share=st.floats(0, 0.9))
def test_a_file_cut_anywhere_is_never_read(tmp_path_factory, whole, share):
    path = tmp_path_factory.mktemp("cut") / "image"
    path.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(UnreadableError):
        read(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_header_cut_at_any_byte_fails_and_is_not_taken_for_another_kind(tmp_path):
    whole = encoded(radiograph(SOPClassUID=uid.DigitalXRayImageStorageForPresentation))
    for length in range(len(whole) - ramp().size + 2):
        (tmp_path / "image").write_bytes(whole[:length])
        with pytest.raises(UnreadableError):
            read(tmp_path / "image")


@given(st.sampled_from([1, 47, 1536, 1537, 2880, 3073, 4608]), st.integers(1, 90), st.booleans())
def test_shrinking_in_strips_is_shrinking_at_once(long_side, short_side, is_upright):
    values = np.random.default_rng(0).integers(0, 256, (long_side, short_side), np.uint8)
    values = values if is_upright else values.T
    at_once = shrink(values.astype(np.float32), working_size(Size.of(values)))
    np.testing.assert_allclose(to_working_size(values), at_once, atol=0.01)


@given(st.floats(0, 0.99), st.sampled_from(["end", "first segment"]))
def test_an_rle_frame_with_a_part_missing_is_never_filled_in(kept, where):
    dataset = radiograph(STORED)
    dataset.compress(uid.RLELossless)
    frame = get_frame(dataset.PixelData, 0)
    if where == "end":
        frame = frame[: 2 + int(kept * len(frame))]
    else:
        second = int.from_bytes(frame[8:12], "little")
        cut = 64 + int(kept * (second - 68))
        frame = frame[:8] + cut.to_bytes(4, "little") + frame[12:cut] + frame[second:]
    dataset.PixelData = encapsulate([frame])
    with pytest.raises(UnreadableError, match="truncated or damaged"):
        read(encoded(dataset))


@pytest.mark.parametrize("padding", [b"", b"\0", b"\xff", b" ", b"\0\0", b"\xfe\0"])
def test_padding_after_an_rle_segment_shifts_no_pixel(padding):
    values = ramp(61, 81, top=1000, dtype=np.uint16)
    dataset = radiograph(values)
    dataset.compress(uid.RLELossless)
    high, low = (
        imagecodecs.packbits_encode(plane.astype(np.uint8).tobytes()) + padding
        for plane in divmod(values, 256)
    )
    header = np.array([2, 64, 64 + len(high), *[0] * 13], "<u4").tobytes()
    dataset.PixelData = encapsulate([header + high + low])
    assert np.array_equal(
        read(encoded(dataset)).brightness, read(encoded(radiograph(values))).brightness
    )
