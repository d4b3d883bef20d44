"""A solver whose processes are killed or interrupted, and one among threads and processes."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import isofd
import numpy as np
import pytest
from solving import (
    assert_same_bits,
    children,
    coordinator_of,
    is_alive,
    job,
    velocity,
    wait_until,
    write_run_file,
)

pytestmark = [pytest.mark.usefixtures("build"), pytest.mark.filterwarnings("error::UserWarning")]
# The first workers never get past this step, so a call lasts until something ends it.
HANG = "i-am-testing:step=20,action=hang,attempts=1"


@pytest.fixture(scope="module")
def wanted():
    with isofd.Solver(**job()) as solver:
        return solver.forward()


@contextmanager
def during_the_call(solver, act):
    """Calls `act` with the pids of the coordinator and a worker, once there is one."""
    pid = coordinator_of(solver)
    with ThreadPoolExecutor(1) as thread:
        acted = thread.submit(lambda: act(pid, wait_until(lambda: children(pid))[0]))
        yield
        acted.result()


def test_a_worker_killed_during_a_call_raises_with_the_report_s_fault(monkeypatch, wanted):
    monkeypatch.setenv("ISOFD_INJECT", "i-am-testing:step=20,action=kill,attempts=1")
    with isofd.Solver(**job()) as solver:
        with pytest.raises(isofd.WorkerError, match="SIGKILL") as raised:
            solver.forward(shots=[1])
        assert_same_bits(solver.forward(), wanted)
    fault = pickle.loads(pickle.dumps(raised.value)).fault
    assert (fault["kind"], fault["rank"], fault["shot"]) == ("signal", 0, 2)
    with pytest.raises(isofd.WorkerError) as of_a_run:
        isofd.run(**job())
    assert of_a_run.value.fault.keys() == fault.keys()


def test_a_retry_is_a_warning(monkeypatch, wanted):
    monkeypatch.setenv("ISOFD_INJECT", "i-am-testing:step=20,action=exit,attempts=1")
    with (
        isofd.Solver(**job(run={"retries": 1, "workers": 1})) as solver,
        pytest.warns(isofd.IsofdWarning, match="retry 1 of 1"),
    ):
        assert_same_bits(solver.forward(), wanted)


@pytest.mark.parametrize("victim", ["worker", "coordinator"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_process_that_ended_between_calls_is_started_again(victim, number, wanted):
    with isofd.Solver(**job()) as solver:
        solver.forward(shots=[0])
        coordinator = coordinator_of(solver)
        worker = children(coordinator)[0]
        os.kill(worker if victim == "worker" else coordinator, number)
        if victim == "coordinator":
            wait_until(lambda: not is_alive(coordinator) and not is_alive(worker))
        elif number == signal.SIGTERM:
            status = Path(f"/proc/{worker}/status")
            wait_until(lambda: "ShdPnd:\t0000000000000000" in status.read_text())
            wait_until(lambda: "State:\tS" in status.read_text())
        with pytest.warns(isofd.IsofdWarning, match="is started again"):
            assert_same_bits(solver.forward(), wanted)


def test_a_coordinator_killed_during_a_call_is_a_fault_too(monkeypatch, wanted):
    monkeypatch.setenv("ISOFD_INJECT", HANG)
    sections = job()
    with isofd.Solver(**sections) as solver:
        monkeypatch.delenv("ISOFD_INJECT")
        sections["model"]["velocity"][:] = 1500
        with (
            during_the_call(solver, lambda coordinator, _: os.kill(coordinator, signal.SIGKILL)),
            pytest.raises(isofd.WorkerError, match="isofd-coord was killed by signal 9"),
        ):
            solver.forward()
        assert_same_bits(solver.forward(), wanted)


def test_a_solver_does_not_start_again_on_files_that_have_changed():
    with isofd.Solver(write_run_file(job())) as solver:
        write_run_file(job(model={"velocity": velocity(1), "max_velocity": 3000}))
        with pytest.raises(isofd.InputError, match=r"have changed: model\.velocity"):
            pickle.loads(pickle.dumps(solver)).forward()


def test_closing_from_another_thread_ends_a_call(monkeypatch):
    monkeypatch.setenv("ISOFD_INJECT", HANG)
    solver = isofd.Solver(**job())
    with (
        during_the_call(solver, lambda *_: solver.close()),
        pytest.raises(isofd.InputError, match="closed during this call"),
    ):
        solver.forward()
    with pytest.raises(isofd.InputError, match="is closed"):
        solver.forward()


def test_a_solver_that_is_dropped_ends_its_processes():
    solver = isofd.Solver(**job())
    solver.forward(shots=[0])
    pids = [coordinator_of(solver), *children(coordinator_of(solver))]
    del solver
    gc.collect()
    assert not any(map(is_alive, pids))


def start_script(text):
    """A Python of its own, as the leader of a process group, with an empty TMPDIR."""
    Path("tmp").mkdir()
    paths = [Path(__file__).parent, Path(isofd.__file__).parents[1]]
    changes = {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "TMPDIR": "tmp",
        "ISOFD_INJECT": HANG,
    }
    script = subprocess.Popen(
        [sys.executable, "-B", "-c", f"import isofd, os\nfrom solving import *\n{text}"],
        env={**os.environ, **changes},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )

    def find_processes():
        for child in children(script.pid):
            for worker in children(child):
                if b"--rank" in Path(f"/proc/{worker}/cmdline").read_bytes():
                    return child, worker
        return None

    return script, wait_until(find_processes)


def test_ctrl_c_to_the_process_group_interrupts_the_call_alone(wanted):
    script, _ = start_script(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "solver = isofd.Solver(**job())\n"
        "try: solver.forward()\n"
        "except KeyboardInterrupt: np.save('after.npy', solver.forward())\n"
    )
    os.killpg(script.pid, signal.SIGINT)
    script.communicate(timeout=30)
    assert_same_bits(np.load("after.npy"), wanted)
    assert script.returncode == 0 and not list(Path("tmp").iterdir())


@pytest.mark.parametrize("call", ["solver.forward()", "isofd.run(**job())"])
def test_nothing_is_left_when_python_is_killed(call, monkeypatch):
    # A fork behind Python's back keeps the socket open.
    script, pids = start_script(
        "import ctypes\n"
        "solver = isofd.Solver(**job())\n"
        "if ctypes.PyDLL(None).fork() == 0: os._exit(len(os.read(0, 1)))\n"
        f"{call}\n"
    )
    script.kill()
    wait_until(lambda: not any(map(is_alive, pids)))
    script.communicate(timeout=30)
    assert "run" in call or not list(Path("tmp").iterdir())


def test_threads_share_solvers_which_outlive_the_threads_that_made_them(wanted):
    solvers = []
    for _ in range(2):
        maker = threading.Thread(target=lambda: solvers.append(isofd.Solver(**job())))
        maker.start()
        maker.join()
    with solvers[0], solvers[1], ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda k: solvers[k % 2].forward(shots=k % 3)[0], range(9)))
    assert_same_bits(found, np.tile(wanted, (3, 1, 1)))


def save_forward(solver):
    np.save("child.npy", solver.forward())
    solver.close()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_copy_in_another_process_has_workers_of_its_own(method, wanted):
    with isofd.Solver(**job()) as solver:
        solver.forward(shots=[0])
        workers = children(coordinator_of(solver))
        child = multiprocessing.get_context(method).Process(target=save_forward, args=[solver])
        child.start()
        child.join()
        assert_same_bits(np.load("child.npy"), wanted)
        assert_same_bits(solver.forward(), wanted)
        assert children(coordinator_of(solver)) == workers


def test_the_variables_of_an_mpi_launcher_are_left_to_python(monkeypatch, wanted):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "4")
    with isofd.Solver(**job()) as solver:
        assert_same_bits(solver.forward(), wanted)
    assert_same_bits(isofd.run(**job()).gather(3), wanted[2])
