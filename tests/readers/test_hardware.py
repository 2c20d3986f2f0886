import pytest

from vecsim.errors import InputError
from vecsim.readers.hardware import read_hardware

HEADER = "Throughput (GOPS),chip,Off-chip bandwidth (GB/s),area_efficiency,accuracy"


@pytest.mark.parametrize("end", ["\n3,a,1,2,0.75", " (%)\n3,a,1,2,75", "\n3,a,1,2,75%"])
def test_columns_are_found_by_name(write, end):
    features, accuracy = read_hardware(write(HEADER + end))
    assert (features.tolist(), accuracy.tolist()) == ([[1, 2, 3]], [0.75])


def test_faults_are_named(write):
    with pytest.raises(InputError, match=r"line 2.*percentages"):
        read_hardware(write(HEADER + "\n3,a,1,2,75"))
    with pytest.raises(InputError, match="one column called 'area efficiency'"):
        read_hardware(write("bandwidth,throughput,accuracy\n1,2,0.5"))
