import ctypes
import signal
import time

import pytest

from trilode.cli.interrupts import interruptible


def press():
    signal.raise_signal(signal.SIGTERM)


def turned_into_another_error():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("initialisation failed") from None


def dropped_in_a_callback():
    ctypes.CFUNCTYPE(None)(press)()
    for _ in range(1000):
        time.sleep(0.01)


@pytest.mark.parametrize("work", [press, turned_into_another_error, dropped_in_a_callback])
def test_an_interrupt_ends_the_command_quietly(work, capsys):
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="130"), interruptible():
        work()
    assert capsys.readouterr().err == ""
    assert signal.getsignal(signal.SIGTERM) == before


def test_other_errors_pass():
    with pytest.raises(ImportError), interruptible():
        raise ImportError
