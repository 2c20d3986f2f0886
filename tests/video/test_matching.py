from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.video.matching import iou, people_found

box = st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(3, 6), st.integers(4, 6))


def boxes(rows):
    return np.array(rows, float).reshape(-1, 4)


def by_pixels(a, b):
    a, b = ({(x + i, y + j) for i in range(w) for j in range(h)} for x, y, w, h in (a, b))
    return len(a & b) / len(a | b)


@given(box, box, st.integers(0, 8))
def test_iou_is_that_of_the_pixels(a, b, apart):
    b = (b[0] + apart, b[1] + apart, *b[2:])
    assert iou(boxes(a), boxes(b)).item() == pytest.approx(by_pixels(a, b))


@given(st.lists(box, max_size=4), st.lists(box, max_size=4))
def test_the_matching_is_the_largest(people, detected):
    few, many = sorted((people, detected), key=len)
    best = max(
        sum(by_pixels(a, b) >= 0.5 for a, b in zip(few, order, strict=False)) for order in permutations(many)
    )
    assert people_found(boxes(people), boxes(detected)) == best


def test_half_is_enough_and_nothing_counts_twice():
    one = [0, 0, 10, 10]
    assert people_found(boxes(one), boxes([0, 0, 5, 10])) == 1
    assert people_found(boxes(one), boxes([0, 0, 4.9, 10])) == 0
    assert people_found(boxes(one), boxes([one, one])) == people_found(boxes([one, one]), boxes(one)) == 1
