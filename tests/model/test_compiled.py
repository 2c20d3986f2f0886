import subprocess
import sys

KERNEL = """
from helper import factor
from vecsim.model.compiled import cached

@cached()
def scaled(x):
    return factor() * x

print(scaled(1), len(scaled.stats.cache_hits))
"""


def test_cached_code_is_used_again_until_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(factor):
        helper = f"from vecsim.model.compiled import formula\n@formula\ndef factor(): return {factor}\n"
        (tmp_path / "helper.py").write_text(helper)
        return subprocess.check_output([sys.executable, "-B", tmp_path / "kernel.py"], text=True).split()

    assert [run(2), run(2), run(3)] == [["2", "0"], ["2", "1"], ["3", "0"]]
