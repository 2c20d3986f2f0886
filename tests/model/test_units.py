import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vecsim.model.units import UNITS, parse


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("3 Mbit", "size", 3e6),
        ("375kB", "size", 3e6),
        ("375 KB", "size", 3e6),
        ("3 MBit", "size", 3e6),
        ("1 MiB", "size", 8 * 2**20),
        ("100 Mbps", "data rate", 1e8),
        ("100 mbps", "data rate", 1e8),
        ("2 MB / s", "data rate", 16e6),
        ("36 km/h", "speed", 10),
        ("30 dBm", "power", 1),
        ("\N{MINUS SIGN}174 dBm/Hz", "noise density", 10**-20.4),
        ("2.5 ghz", "frequency", 2.5e9),
        ("6/min", "rate", 0.1),
        ("1.5\N{NO-BREAK SPACE}H", "time", 5400),
        ("1e-28", "number", 1e-28),
        ("5%", "number", 0.05),
    ],
)
def test_quantities_as_people_write_them(text, kind, value):
    assert parse(text, kind) == pytest.approx(value, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        (120, "time", "needs a unit, for example '120 s'"),
        ("5 m", "time", "unit of length"),
        ("1,5 s", "time", "decimal point"),
        ("1 000 m", "length", "thousands"),
        ("3 mb", "size", "ambiguous"),
        ("3 MBps", "data rate", "MB/s"),
        ("1 mw", "power", "ambiguous"),
        ("3 Mbt", "size", "did you mean"),
        ("fast", "speed", "such as '2 km/h'"),
        ("1e999 s", "time", "too large"),
        ("9999 dBm", "power", "too large"),
        (float("nan"), "number", "expected"),
        (True, "number", "expected"),
    ],
)
def test_a_wrong_quantity_names_its_cause(text, kind, message):
    with pytest.raises(ValueError, match=message):
        parse(text, kind)


@settings(max_examples=400)
@given(
    st.text("0123456789.,e+-% /kMmbBitsdHzW\n\N{ARABIC-INDIC DIGIT ONE}", max_size=12),
    st.sampled_from(list(UNITS)),
)
def test_any_text_is_a_finite_number_or_a_value_error(text, kind):
    try:
        value = parse(text, kind)
    except ValueError as error:
        assert len(str(error)) > 10
    else:
        assert abs(value) <= 1e30
