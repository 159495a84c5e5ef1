import pytest
from harness.waiting import wait_for
from simulator import Simulator


@pytest.fixture
def g2(machine, clv):
    """The simulator, once it has opened a pairing link and connected."""
    simulator = machine.adopt(Simulator(machine.home, clv.pair("specs", "--app", "g2")))
    wait_for(lambda: clv.report("status")["daemon"]["connected"] == ["specs"], "the app to connect")
    yield simulator
    assert simulator.take_logged("[uncaught]", "[unhandledrejection]") == []
