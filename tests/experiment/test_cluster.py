import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vecsim import InputError, RunError
from vecsim.experiment.inputs import Inputs

distributed = pytest.importorskip("distributed")
from vecsim.experiment import cluster  # noqa: E402

NO_SHARED_DISK = """
import sys

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith({folder!r}):
        raise PermissionError(f"a worker opened {{arguments[0]}}")

sys.addaudithook(refuse)
sys.path[:] = [path for path in sys.path if not (path + "/").startswith({folder!r})]
"""
FIRST_RUN_HANGS = """
        if problem.now > 30 and "MARK" in os.environ and not os.path.exists(os.environ["MARK"]):
            os.symlink(str(os.getpid()), os.environ["MARK"] + ".pid")
            os.mkdir(os.environ["MARK"])
            time.sleep(600)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_a_cluster_with_no_shared_disk_gives_the_same_rows_though_a_worker_is_killed(
    run, rows, scheduler_file, tmp_path, tmp_path_factory, wait_for
):
    theirs = tmp_path_factory.mktemp("workers")
    Path("trace.csv").write_text("time,vehicle,x,y\n0,a,0,0\n60,a,10,0\n")
    Path("beside_it.py").write_text("")
    changes = {"vehicles.mobility": {"model": "trace", "file": "trace.csv"}, "replications": 4}
    schedulers = [scheduler_file(start="import beside_it", decide=FIRST_RUN_HANGS), "random"]
    os.chdir(theirs)
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=theirs,
            preload=[NO_SHARED_DISK.format(folder=f"{tmp_path}/")],
            env={"MARK": str(theirs / "mark")},
        ) as local,
        ThreadPoolExecutor(1) as thread,
    ):
        os.chdir(tmp_path)
        address = local.scheduler_address
        running = thread.submit(
            run, changes, schedulers=schedulers, jobs=None, cluster=address, dump_problems=True
        )
        wait_for(lambda: (theirs / "mark").exists() or running.done())
        if not running.done():
            os.kill(int(os.readlink(theirs / "mark.pid")), signal.SIGKILL)
        there = running.result(timeout=480)
        assert (theirs / "mark").exists() and not list(theirs.rglob("trace.csv"))[1:]
        here = run(changes, schedulers=schedulers, out="here", dump_problems=True)
        assert rows(there) == rows(here) and there.tasks.equals(here.tasks)
        assert problems("out") == problems("here") != {}

        broken = scheduler_file(decide="1 / 0")
        with pytest.raises(RunError, match=f"failed: {tmp_path}/mine.py, line 11"):
            run(schedulers=broken, jobs=None, cluster=address, out="broken")


def problems(folder):
    return {file.relative_to(folder): file.read_text() for file in Path(folder).glob("problems/*/*")}


def test_an_address_at_which_nothing_listens_is_bad_input(run, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent, pytest.raises(InputError, match="no Dask scheduler answers"):
        silent.bind(("127.0.0.1", 0))
        run(jobs=None, cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert not Path("out").exists()


def test_a_sumo_configuration_arrives_with_the_files_that_it_names(tmp_path):
    from vecsim.readers.traces import referenced_files

    mine = tmp_path / "mine"
    (mine / "config").mkdir(parents=True)
    for name in ("city.net.xml", "config/a.rou.xml", "b.rou.xml"):
        (mine / name).write_text(f"<routes><!-- {name} --></routes>")
    (mine / "config/city.sumocfg").write_text(
        f'<configuration><input><net-file value="{mine}/city.net.xml"/>'
        '<route-files value="a.rou.xml,../b.rou.xml"/></input></configuration>'
    )
    files = cluster.InputFiles(Inputs([mine / "config/city.sumocfg"]))
    mine.rename(tmp_path / "gone")
    files.setup(type("Worker", (), {"local_directory": tmp_path}))
    named = referenced_files(next(files.root.rglob("city.sumocfg")))
    assert len(named) == 3 and all(file.is_relative_to(files.root) and file.is_file() for file in named)
