"""The environment that keeps DDS on this computer and makes it carry large frames well."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from inspection.cell.config import CellConfig

_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"
# Jazzy reads only this name. Kilted reads it too, with a warning from every node.
_OLD_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def dds_environment(
    config: CellConfig, user: Mapping[str, str], *, client: bool = False
) -> dict[str, str]:
    """The variables to set over the `user`'s, for a node or for the `client` that watches."""
    if config.network == "environment" or user.get("ROS_STATIC_PEERS"):
        has_profile = user.get(_PROFILE) or user.get(_OLD_PROFILE)
        profile = {} if has_profile or client else _profile("network", user)
        # A sourced ROS sets SUBNET by itself, so that alone is no request to leave this computer.
        only_peers = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
        return profile if config.network == "environment" else profile | only_peers
    return {
        **_profile("client" if client else "loopback", user),
        "SKIP_DEFAULT_XML_FILE": "1",
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        # LOCALHOST would add a transport that listens on every interface. This adds nothing to
        # the profile, which binds 127.0.0.1.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",
        "ROS_DISCOVERY_SERVER": "",
    }


def _profile(name: str, user: Mapping[str, str]) -> dict[str, str]:
    old = user.get("ROS_DISTRO") == "jazzy" or user.get(_OLD_PROFILE)
    variables = [_PROFILE, _OLD_PROFILE] if old else [_PROFILE]
    # Fast DDS would take a missing file as leave to use its defaults, on the whole subnet.
    path = Path(__file__).with_name(f"fastdds_{name}.xml").resolve(strict=True)
    return dict.fromkeys(variables, str(path))
