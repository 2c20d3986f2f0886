import subprocess
import sys

PROGRAM = """
import gc, weakref
from vecsim.experiment.collector import spare_imports

class Ring:
    pass

spare_imports()
ring = Ring()
ring.next, seen = ring, weakref.ref(ring)
del ring
import decimal
gc.collect(0)
print(seen() is None)
gc.collect()
print(seen() is None)
"""


def test_garbage_that_an_import_passes_over_is_found_later():
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["False", "True"]
