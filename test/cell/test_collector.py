from hypothesis import given
from hypothesis import strategies as st

from inspection.cell.collector import Collector, Joined

NAMES = ("a", "b", "c")


@given(st.permutations([(key, name) for key in (1, 2, 3) for name in (*NAMES, "expect")] * 2))
def test_any_order_and_repeats_join_each_key_once_with_its_own_pieces(arrivals):
    collector, joined = Collector(patience_s=10), []
    for key, name in arrivals:
        if name == "expect":
            collector.expect(key, NAMES, 0)
        else:
            collector.add(key, name, f"{key}{name}", 0)
        joined += collector.take(0)
    assert sorted(joined, key=lambda each: each.key) == [
        Joined(key, {name: f"{key}{name}" for name in NAMES}, ()) for key in (1, 2, 3)
    ]
    assert len(collector) == 0


@given(
    st.lists(
        st.tuples(st.integers(0, 12), st.sampled_from([*NAMES, "expect"]), st.floats(0, 4)),
        max_size=80,
    )
)
def test_it_stays_bounded_and_never_calls_a_partial_join_whole(arrivals):
    collector, joined, now = Collector(patience_s=10, most_keys=4), [], 0
    for key, name, pause in arrivals:
        now += pause
        if name == "expect":
            collector.expect(key, NAMES, now)
        else:
            collector.add(key, name, key, now)
        assert len(collector) <= 4
        joined += collector.take(now)
    joined += collector.take(now + 10)
    assert len(collector) == 0
    assert len({each.key for each in joined}) == len(joined)
    for each in joined:
        assert set(each.pieces.values()) <= {each.key}
        assert sorted([*each.pieces, *each.missing]) == list(NAMES)


def test_a_piece_after_the_deadline_is_missing_even_if_nobody_looked_in_between():
    collector = Collector(patience_s=1)
    collector.expect(7, ("a", "b"), 0)
    collector.add(7, "a", "first", 0.1)
    collector.add(7, "a", "second", 0.2)
    collector.add(7, "b", "late", 1.5)
    assert collector.take(1.5) == [Joined(7, {"a": "first"}, ("b",))]


def test_expecting_again_narrows_in_either_order():
    for first, second in ((NAMES, ("a",)), (("a",), NAMES)):
        collector = Collector(patience_s=1)
        collector.expect(1, first, 0)
        collector.expect(1, second, 0)
        collector.add(1, "a", 0, 0)
        assert collector.take(0) == [Joined(1, {"a": 0}, ())]


def test_stray_keys_from_the_future_do_not_block_a_real_one():
    collector = Collector(patience_s=1, most_keys=2)
    for key in range(10**18, 10**18 + 5):
        collector.add(key, "a", 0, 0)
    collector.expect(1, ("a",), 0)
    collector.add(1, "a", "real", 0)
    assert collector.take(0) == [Joined(1, {"a": "real"}, ())]
