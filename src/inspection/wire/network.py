"""The environment that keeps DDS on this computer and makes it carry large frames well."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from inspection.cell.config import CellConfig

_PROFILES = Path(__file__).with_name("profiles")
# Fast DDS 3 (Kilted) reads the first, and Fast DDS 2 (Jazzy) the second.
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def dds_environment(
    config: CellConfig, user: Mapping[str, str], *, client: bool = False
) -> dict[str, str]:
    """The variables to set over the `user`'s, for a node or for the `client` that watches."""
    if config.network == "environment" or user.get("ROS_STATIC_PEERS"):
        has_profile = any(user.get(name) for name in _PROFILE_VARIABLES)
        profile = {} if has_profile or client else _profile("network")
        # A sourced ROS sets SUBNET by itself, so that alone is no request to leave this computer.
        only_peers = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
        return profile if config.network == "environment" else profile | only_peers
    return {
        **_profile("client" if client else "loopback"),
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        # LOCALHOST would add a transport that listens on every interface. This adds nothing to
        # the profile, which binds 127.0.0.1.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_DISCOVERY_SERVER": "",
    }


def _profile(name: str) -> dict[str, str]:
    return dict.fromkeys(_PROFILE_VARIABLES, str(_PROFILES / f"{name}.xml"))
