"""What a folder's name says of the parts in it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Literal

Label = Literal["good", "bad", "doubtful", "none"]

_GOOD = {"good", "goods", "ok", "okay", "gut", "io", "conforming", "flawless", "golden"}
# Also the names of process steps, as in `second_pass`.
_GOOD_IF_FIRST = {"pass", "passed", "normal", "accept", "accepted"}
_BAD = {
    *("bad", "ng", "nok", "nio", "ko", "def", "defect", "defects", "defective", "faulty"),
    *("fail", "failed", "reject", "rejects", "rejected", "scrap", "abnormal", "anomaly"),
    *("anomalous", "anomalies", "notok", "nogood", "notgood", "nonconforming", "schlecht"),
}
_NOT = {"not", "no", "non", "n", "un", "nicht"}
_DOUBT = {
    "almost",
    "barely",
    "but",
    "false",
    "falsely",
    "looks",
    "maybe",
    "nearly",
    "or",
    "wrongly",
}
_SOUND = re.compile(r"(no|non|not|without)defect(s|ive)?|defectfree|io|ok")


def label_of(name: str) -> Label:
    """`ok_front` is good, `not_ok` bad, `almost_ok` doubtful, and `scratch` or `lot 7` none."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if _SOUND.fullmatch("".join(words)):
        return "good"
    if "".join(words) in _BAD:
        return "bad"
    if any(first in _NOT and word in _GOOD | _GOOD_IF_FIRST for first, word in pairwise(words)):
        return "bad"
    if _GOOD.intersection(words) or _GOOD_IF_FIRST.intersection(words[:1]):
        return "doubtful" if (_BAD | _NOT | _DOUBT).intersection(words) else "good"
    return "bad" if _BAD.intersection(words[:1]) else "none"
