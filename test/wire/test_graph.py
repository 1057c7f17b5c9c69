import uuid

import pytest

from inspection.cell.config import CellConfig
from inspection.cell.errors import CellError
from inspection.wire.claim import claim_namespace
from inspection.wire.graph import processes
from inspection.wire.network import dds_environment

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"


def test_with_drivers_there_is_no_camera_node():
    names = [p.executable for p in processes(CellConfig(source="drivers"), "m", exit_at_end=True)]
    assert names == [
        f"inspection_{name}" for name in ("preprocess", "cnn", "features", "decision", "controller")
    ]


@pytest.mark.parametrize(
    ("network", "user", "profile", "reach"),
    [
        ("loopback", {RANGE: "SUBNET", PROFILE: "mine.xml"}, "loopback.xml", "SYSTEM_DEFAULT"),
        (
            "loopback",
            {RANGE: "SUBNET", "ROS_STATIC_PEERS": "127.0.0.1"},
            "network.xml",
            "LOCALHOST",
        ),
        ("environment", {RANGE: "SUBNET"}, "network.xml", "SUBNET"),
        ("environment", {RANGE: "OFF", PROFILE: "mine.xml"}, "mine.xml", "OFF"),
    ],
)
def test_dds_leaves_the_loopback_only_on_request(network, user, profile, reach):
    environment = user | dds_environment(CellConfig(network=network), user)
    assert environment[PROFILE].endswith(profile)
    assert environment[RANGE] == reach


def test_a_second_cell_moves_aside_unless_its_place_matters(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", uuid.uuid4().hex)  # Only a name here: no DDS starts.
    first, first_claim = claim_namespace(CellConfig())
    second, second_claim = claim_namespace(CellConfig())
    with first_claim, second_claim:
        assert (first.namespace, second.namespace) == ("", "cell_2")
        for config in (CellConfig(source="drivers"), CellConfig(namespace="/cell_2")):
            with pytest.raises(CellError, match="already running"):
                claim_namespace(config)
    claim_namespace(CellConfig(source="drivers"))[1].close()
