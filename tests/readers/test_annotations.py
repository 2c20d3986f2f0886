import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.annotations import read_annotations

MOT = "2,1,11.5,21,30,60,1,1,0.8\n1,1,101,51,20,40,1,1,1\n"
BOXES = [[100, 50, 20, 40], [10.5, 20, 30, 60]]


def read(folder, text, name="gt.txt"):
    (folder / name).write_bytes(text.encode())
    return read_annotations(folder / name)


def cvml(*frames, root="<dataset>"):
    return f"{root}{''.join(frames)}</dataset>"


def frame(number, box, more=""):
    people = f'<objectlist><object id="1"><box {box}/></object></objectlist>'
    return f'<frame number="{number}">{people}{more}</frame>'


def test_pets_has_its_published_counts(data):
    boxes = read_annotations(data / "video/PETS2009-S2L1.xml")
    counts = boxes.count(795)
    assert (len(counts), counts.sum(), counts.min(), counts.max()) == (795, 4650, 2, 8)


@given(st.lists(st.tuples(st.integers(0, 9), *[st.integers(1, 500)] * 4), min_size=1, max_size=8))
def test_both_formats_give_the_same_corners_and_frames(tmp_path, rows):
    mot = "\n".join(f"{n + 1},-1,{x + 1},{y + 1},{w},{h},1,-1,-1,-1" for n, x, y, w, h in rows)
    xml = cvml(*(frame(n, f'xc="{x + w / 2}" yc="{y + h / 2}" w="{w}" h="{h}"') for n, x, y, w, h in rows))
    for boxes in read(tmp_path, mot), read(tmp_path, xml, "gt.XML"):
        for number in range(10):
            assert boxes.within(number).tolist() == [list(row[1:]) for row in rows if row[0] == number]


@pytest.mark.parametrize(
    "text",
    [
        MOT,
        "\ufeff" + MOT.replace("\n", "\r\n\r\n"),
        MOT.replace(",", "\t"),
        MOT.replace(",", "  "),
        MOT.replace(",", ", ").replace("\n", ",,\n,,,\n"),
        MOT.replace(",", ";").replace(".", ","),
        '"2","1","11,5","21","30","60"\n"1","1","101","51","20","40"\n',
        "2009 street survey\n\nFrame,Id,Left,Top,Width,Height,Flag,Class,Visible\n# checked\n" + MOT,
        "2,1,11.5,21,30,60\n1.0e+00,1,101,51,20,40",
        MOT + "1,2,5,5,9,9,0,1,1\n1,3,5,5,9,9,1,3,1\n",
        "2,1,11.5,21,30,60,1,-4.1,7.3,0\n1,1,101,51,20,40,1,3,2,0\n",
    ],
    ids=[
        "plain",
        "windows",
        "tabs",
        "spaces",
        "padded",
        "semicolons",
        "quoted",
        "title",
        "short",
        "ignored-and-cars",
        "2015",
    ],
)
def test_mot_as_people_save_it(tmp_path, text):
    boxes = read(tmp_path, text)
    assert boxes.frame.tolist() == [0, 1]
    np.testing.assert_array_equal(boxes.box, BOXES)


def test_a_header_gives_the_order_of_columns(tmp_path):
    text = "class,h,w,bb_top,bb_left,id,frame\n1,60,30,21,11.5,7,2\n1,40,20,51,101,7,1\n3,9,9,9,9,8,1"
    assert read(tmp_path, text).box.tolist() == BOXES


def test_groups_are_not_people_and_a_namespace_changes_nothing(tmp_path):
    group = '<grouplist><group id="0"><box xc="9" yc="9" w="90" h="90"/></group></grouplist>'
    text = cvml(frame(0, 'xc="110" yc="70" w="20" h="40"', group), root='<dataset xmlns="urn:cvml">')
    assert read(tmp_path, text, "gt.xml").box.tolist() == BOXES[:1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gt.txt", "", "is empty"),
        ("gt.txt", "0,1,1,1,5,5", "line 1: MOT's frames are whole numbers"),
        ("gt.txt", "1.5,1,1,1,5,5", "line 1: MOT's frames are whole numbers"),
        ("gt.txt", "3,1,1,1", "MOT's columns are"),
        ("gt.txt", MOT + "3,1,1,x,5,5,1,1,1", "line 3.*'x'"),
        ("gt.txt", "3,1,1,x,5,5,1,1,1\n" + MOT, "line 1.*'x'"),
        ("gt.txt", MOT + "3,1,1,1,0,5,1,1,1", "line 3: a box's width"),
        ("gt.txt", MOT + "3,1,nan,1,5,5,1,1,1", "line 3.*missing"),
        ("gt.txt", "frame,id,x1,y1,x2,y2\n1,1,1,1,5,5", "MOT's columns are"),
        ("gt.txt", "1,1,1,1,5,5\n" * 2001, "2,001 people in one frame"),
        ("gt.xml", cvml(frame(4, 'xc="1" w="2" h="2"')), "line 1: 'yc' must be a number"),
        ("gt.xml", cvml(frame(4, 'xc="1" yc="1" w="2" h="2"'))[:-5], "cut short"),
        ("gt.xml", "<annotations><track/></annotations>", "no boxes"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, name)
