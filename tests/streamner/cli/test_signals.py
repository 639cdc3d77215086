import signal
import subprocess
import sys

# As numpy does when Ctrl-C comes while it compares structured arrays.
MISREADING = """
import signal, streamner.cli, streamner.cli.info

def misread(**_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass
    raise TypeError("no common dtype")

streamner.cli.info.info.callback = misread
streamner.cli.main()
"""


def run_misreading(disposition):
    return subprocess.run(
        [sys.executable, "-c", MISREADING, "info"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, disposition),
    )


def test_ctrl_c_aborts_quietly_even_if_a_library_turns_it_into_another_error():
    done = run_misreading(signal.SIG_DFL)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")


def test_a_job_in_the_background_ignores_ctrl_c_and_shows_its_real_errors():
    assert "TypeError: no common dtype" in run_misreading(signal.SIG_IGN).stderr
