import json

import pytest

from models.datasets.dataset import load_dataset
from models.datasets.splits import with_splits
from models.errors import InputError

CLEAN = "image_id,fractured,group,split\na.png,1,p1,train\nb.png,0,p2,val\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("a.png", "b.png"):
        (tmp_path / "images" / name).touch()
    return tmp_path


def load(folder, sheet):
    (folder / "labels.csv").write_bytes(sheet.encode())
    return load_dataset(folder)


@pytest.mark.parametrize(
    "sheet",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Wrist audit, spring\n\n" + CLEAN + ",,,\n\n",
        "Image ID,Fractured,Patient,Split\nA.PNG,Yes,p1,Training\nimages\\b,FALSE,p2,Validation\n",
    ],
)
def test_sheets_as_people_save_them_read_alike(folder, sheet):
    read = [(i.path.name, i.fractured, i.group, i.split) for i in load(folder, sheet)]
    assert read == [("a.png", True, "p1", "train"), ("b.png", False, "p2", "val")]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (CLEAN.replace("b.png", "c.png"), "line 3: 'c.png' matches no files"),
        (CLEAN.replace("b.png", "a.png"), "line 3: a.png is also on line 2"),
        (CLEAN.replace(",0,", ",maybe,"), "line 3: 'fractured' is 'maybe'"),
        (CLEAN.replace(",0,", ",,"), "line 3: the column 'fractured' needs"),
        (CLEAN.replace("p2", "p1"), "one patient or group"),
        ("a.png,1\n", "no header row"),
    ],
)
def test_a_mistake_is_named(folder, sheet, message):
    with pytest.raises(InputError, match=message):
        load(folder, sheet)


def test_coco_boxes_become_corners(folder):
    coco = {
        "images": [{"id": 7, "file_name": "a.png"}],
        "annotations": [{"image_id": 7, "bbox": [10, 20, 30, 5]}],
    }
    (folder / "fractures.coco.json").write_text(json.dumps(coco))
    assert [image.boxes for image in load(folder, CLEAN)] == [[(10, 20, 40, 25)], []]
    with pytest.raises(InputError, match="not fractured, but has a box"):
        load(folder, CLEAN.replace(",1,", ",0,"))


def test_a_made_up_split_keeps_patients_together(tmp_path):
    for number in range(100):
        (tmp_path / f"{number}.png").touch()
    sheet = "file,fractured,patient\n" + "".join(f"{n}.png,0,p{n // 2}\n" for n in range(100))
    splits = [image.split for image in with_splits(load(tmp_path, sheet))]
    assert splits[::2] == splits[1::2]
    assert 8 < splits.count("val") < 36


def test_training_drops_no_image_for_a_misspelt_split(folder):
    with pytest.raises(InputError, match="has the split 'trian'"):
        with_splits(load(folder, CLEAN.replace("train", "trian")))
