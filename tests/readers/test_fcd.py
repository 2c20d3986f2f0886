import gzip
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers import fcd, fcd_scanner, files
from vecsim.readers.traces import read_trace

PLAIN = """<?xml version="1.0" encoding="UTF-8"?>
<!-- <timestep time="9"><vehicle id="ghost" x="1" y="1"/></timestep> -->
<fcd-export xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <timestep time="5.00">
    <vehicle id="a" x="500.25" y="-1.60" type="x='7' >"/>
    <person id="p" x="3" y="4"/>
  </timestep>
  <timestep time="6.00"/>
  <timestep time='7.00'><vehicle y='2' max="9" id='é' x='600'></vehicle><?note <vehicle?></timestep>
</fcd-export>
"""
ROWS = [("a", 5, 500.25, -1.6), ("é", 7, 600, 2)]


def rows(samples):
    names = [samples.names[number] for number in samples.vehicle]
    return list(zip(names, samples.time_s, samples.x, samples.y, strict=True))


def scan(path, chunk=1 << 20):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fcd_scanner, "_CHUNK", chunk)
        return fcd_scanner.scan_fcd(path, 10**9)


def test_the_scanner_reads_plain_xml_wherever_chunks_end(write):
    path = write(PLAIN)
    assert rows(fcd.parse_fcd(path)) == ROWS
    assert rows(scan(write("\ufeff" + PLAIN))) == ROWS
    for chunk in range(80, 160):
        assert rows(scan(path, chunk)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace('id="a"', 'id="&#97;"'),
        PLAIN.replace('x="500.25"', 'x = "5.0025e2"'),
        PLAIN.replace('time="5.00"', 'time="00:00:05"'),
        PLAIN.replace("<person", '<![CDATA[<vehicle id="b" x="1" y="1"/>]]><person'),
        PLAIN.replace('<vehicle id="a"', '<s:vehicle xmlns:s="s" id="a"'),
        PLAIN.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        PLAIN.replace(
            "<fcd-export", '<!DOCTYPE fcd-export [<!ATTLIST vehicle y CDATA "2">]><fcd-export'
        ).replace("y='2'", ""),
    ],
    ids=["reference", "exponent", "clock", "CDATA", "prefix", "Latin-1", "default"],
)
def test_rarer_xml_is_left_to_expat(write, monkeypatch, text):
    monkeypatch.setattr(fcd, "_WORTH_COMPILING", 10)
    assert scan(write(text)) is None
    assert rows(fcd.read_fcd(write(text))) == ROWS


@given(
    st.lists(
        st.lists(
            st.tuples(st.text("ab. ü>", min_size=1, max_size=12), st.integers(-(10**9), 10**9)), max_size=4
        ),
        max_size=4,
    ),
    st.permutations(range(4)),
)
def test_the_scanner_agrees_with_a_full_parser(write, steps, order):
    def vehicle(name, n):
        attributes = [f'id="{name}"', f'x="{n / 100:.2f}"', f"y='{n / 1e6:.6f}'", f"lane={quoteattr(name)}"]
        return f"<vehicle {' '.join(attributes[k] for k in order)}\n/>"

    body = "".join(
        f'<timestep time="{t}.5">{"".join(vehicle(*one) for one in step)}</timestep>'
        for t, step in enumerate(steps)
    )
    path = write(f"<fcd-export>{body}</fcd-export>")
    assert rows(scan(path, 128)) == [
        (one.get("id"), float(step.get("time")), float(one.get("x")), float(one.get("y")))
        for step in ElementTree.parse(path).getroot()
        for one in step
    ]


@settings(max_examples=300)
@given(st.integers(0, len(PLAIN)), st.integers(0, 3), st.text("<>/\"'=!-?& x1.\n", max_size=2))
def test_the_two_readers_never_differ_on_an_edited_file(write, place, removed, added):
    path = write(PLAIN[:place] + added + PLAIN[place + removed :])
    try:
        expected = rows(fcd.parse_fcd(path))
    except InputError:
        return
    samples = scan(path)
    assert samples is None or rows(samples) == expected


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN[:-30], "cut short"),
        (PLAIN.replace('</timestep>\n  <timestep time="6', '\n  <timestep time="6'), "mismatched tag"),
        (PLAIN.replace(' y="-1.60"', ""), "line 5: <vehicle> has no 'y'"),
        (PLAIN.replace("500.25", "500,25"), "line 5: '500,25' is not a number"),
        (PLAIN.replace("500.25", "nan"), "not finite"),
        (PLAIN.replace("vehicle", "person"), "no positions of vehicles"),
        ('<!DOCTYPE fcd-export [<!ENTITY a "b">]><fcd-export/>', "entities"),
        ('<!DOCTYPE fcd-export SYSTEM "other.dtd"><fcd-export/>', "entities"),
        ("<fcd-export>" + "<a>" * 100, "nested more than 50"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-20], "cut short"),
    ],
    ids=range(10),
)
def test_faults_are_named(write, monkeypatch, large, text, message):
    monkeypatch.setattr(fcd, "_WORTH_COMPILING", 10 if large else 10**6)
    with pytest.raises(InputError, match=message):
        read_trace(write(text))


def test_limits_on_size(write, monkeypatch):
    with pytest.raises(InputError, match="expands more than 300 times"):
        read_trace(write(gzip.compress(b"<fcd-export>") + gzip.compress(b" " * 10**7) * 100))
    with pytest.raises(InputError, match="tag or comment of more than 10 MB"):
        read_trace(write('<fcd-export a="' + "b" * (files.MAX_TAG + 2 * files.MB)))
    monkeypatch.setattr(fcd, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_trace(write(PLAIN))
