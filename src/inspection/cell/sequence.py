"""The controller: a pure state machine that gives each part exactly one verdict.

    stopped → waiting → (idle) → placing → settling → inspecting → waiting → ... → finished

A new step of the cycle is a phase, its deadline, and the event that ends it. `fault` waits for a
reset. `failed` is a fault that ends the run: at start-up, or when the run has a set length.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from inspection.cell.config import DRIVERS, SIM, CellConfig
from inspection.cell.events import Command, Effect, Event, Halt, Now, Trigger, TriggerRefused
from inspection.cell.judging import objection
from inspection.cell.messages import (
    CAMERA,
    CONTROLLER,
    DECISION,
    Cycle,
    Health,
    Job,
    Judgement,
    Phase,
    Placed,
    Result,
    Window,
)
from inspection.domain.finding import CNN, FEATURES, PREPROCESS
from inspection.domain.verdict import Verdict, naming

# The decision node can tell which stage is missing, so its deadline comes first by this much.
GRACE_S = 1.0
ENDED: tuple[Phase, ...] = ("finished", "failed")

_AT_REST: tuple[Phase, ...] = ("stopped", "fault", *ENDED)
_NODES = (CONTROLLER, CAMERA, PREPROCESS, CNN, FEATURES, DECISION)


@dataclass(frozen=True)
class State:
    """`files` are the parts of a folder. `model` is for the next cycle, as are `lot` and `job`.

    `since_s` is when the phase began, and `key` the highest ever used. `proven` is the model with
    which every node was last ready.
    """

    config: CellConfig
    model: str
    key: int = 0
    files: tuple[str, ...] = ()
    phase: Phase = "stopped"
    since_s: float = 0.0
    reason: str = ""
    cycle: Cycle | None = None
    lot: str = ""
    job: Job | None = None
    proven: str = ""
    heard: Mapping[str, tuple[float, Health]] = field(default_factory=dict)
    cycles: int = 0
    verdicts: int = 0

    @property
    def length(self) -> int | None:
        """How many parts the run has, if that is set."""
        return min(filter(None, (self.config.parts, len(self.files))), default=None)

    @property
    def model_to_hold(self) -> str:
        """The model that the nodes must have now. It never changes inside a cycle."""
        return self.cycle.model if self.cycle else self.model


def step(state: State, event: Event, now: Now) -> tuple[State, list[Effect]]:
    """The state after `event`, and what to do about it, in order."""
    turn = _Turn(state, now)
    # Deadlines go first: what comes late changes nothing, even if nothing else came between.
    turn.time_out()
    turn.handle(event)
    turn.advance()
    return turn.state, turn.effects


class _Turn:
    """The working copy of one step."""

    def __init__(self, state: State, now: Now) -> None:
        self.state = state
        self.effects: list[Effect] = []
        self.now = now
        self.config = state.config

    def time_out(self) -> None:
        phase, deadlines = self.state.phase, self.config.deadlines
        if phase == "placing" and self._spent_s() >= deadlines.place_s:
            self._lose(f"the part was not in place within {deadlines.place_s:g} s")
        limit_s = deadlines.capture_s + deadlines.judge_s + GRACE_S
        if phase == "inspecting" and self._spent_s() >= limit_s:
            self._lose("; ".join([f"no judgement within {limit_s:g} s", *self._unready()]))

    def handle(self, event: Event) -> None:
        phase, cycle = self.state.phase, self.state.cycle
        match event:
            case Health(node=node) if node in _NODES:
                self._set(heard={**self.state.heard, node: (self.now.steady_s, event)})
            case Job():
                self._take(event)
            case Command("start") if phase == "stopped":
                self._set(heard={})
                self._enter("waiting")
            case Command(name) if name != "start" and phase not in ENDED:
                self._void(f"the cycle was voided by {name}")
                if name == "reset" or phase != "fault":
                    self._enter("stopped")
            case Halt(reason) if phase not in _AT_REST:
                self._fault(reason)
            case Placed(key, error) if cycle and key == cycle.key and phase == "placing":
                if error:
                    self._close(Verdict.error(cycle.part, error))
                else:
                    self._enter("settling")
            case TriggerRefused(key, reason) if cycle and key == cycle.key:
                self._lose(f"the camera refused the trigger: {reason}")
            case Judgement(key=key) if cycle and key == cycle.key and phase == "inspecting":
                if reason := objection(event, cycle):
                    self._lose(reason)
                elif event.lost:
                    self._lose(event.verdict.reason)
                else:
                    self._close(event.verdict)

    def advance(self) -> None:
        if self.state.phase in ("waiting", "idle"):
            self._between_cycles()
        cycle = self.state.cycle
        settled = self._spent_s() >= self.config.camera.settle_s
        if cycle and self.state.phase == "settling" and settled:
            opens_ns = self.now.system_ns
            window = Window(opens_ns, opens_ns + round(self.config.deadlines.capture_s * 1e9))
            self._announce(replace(cycle, window=window), "inspecting")
            self.effects.append(Trigger(cycle.key))

    def _between_cycles(self) -> None:
        state, deadlines = self.state, self.config.deadlines
        errors = [f"{h.node}: {h.error}" for _, h in self._needed().values() if h and h.error]
        limit_s = deadlines.recover_s if state.proven == state.model else deadlines.start_s
        if state.cycles == state.length:
            self._void("the run had ended")
            self._enter("finished")
        elif errors:
            self._fault(errors[0])
        elif not (unready := "; ".join(self._unready())):
            self._set(proven=state.model)
            if state.job or self.config.next_part == "at_once":
                self._open()
            else:
                self._enter("idle")
        elif state.phase == "idle":
            self._enter("waiting", unready)
        elif self._spent_s() >= limit_s:
            self._fault(f"not ready after {limit_s:g} s: {unready}")
        else:
            self._set(reason=unready)

    def _needed(self) -> dict[str, tuple[float, Health | None]]:
        """The last heartbeat of each node that the next cycle needs."""
        camera = () if self.config.source == DRIVERS else (CAMERA,)
        nodes = (CONTROLLER, *camera, PREPROCESS, DECISION, *self._stages())
        return {node: self.state.heard.get(node, (0.0, None)) for node in nodes}

    def _stages(self) -> tuple[str, ...]:
        _, health = self.state.heard.get(DECISION, (0.0, Health(DECISION)))
        return health.stages if health.model == self.state.model_to_hold else ()

    def _unready(self) -> list[str]:
        causes = []
        for node, (heard_s, health) in self._needed().items():
            if not health or self.now.steady_s - heard_s > self.config.deadlines.silence_s:
                causes.append(f"{node} is silent")
            elif health.awaits:
                causes.append(f"{node} awaits {health.awaits}")
            elif node not in (CONTROLLER, CAMERA) and health.model != self.state.model_to_hold:
                causes.append(f"{node} has not loaded the model")
        return causes

    def _take(self, job: Job) -> None:
        state = self.state
        if job.part and self.config.next_part != "on_job":
            self._refuse(job, "this cell numbers its parts itself; set next_part to on_job")
        elif job.part and (state.phase not in ("waiting", "idle") or state.job):
            # Kept for later, the job would get the picture of whichever part was there by then.
            self._refuse(job, f"the cell could not take the part: it was {state.phase}")
        else:
            self._set(model=job.model or state.model, lot=job.lot or state.lot)
            if job.part:
                self._set(job=job)

    def _open(self) -> None:
        state, key = self.state, self._new_key()
        number = state.cycles + 1
        if state.files:
            part = state.files[state.cycles]
        elif state.job:
            part = state.job.part
        else:
            part = f"sim-{number:06}" if self.config.source == SIM else f"part-{key}"
        cycle = Cycle(key, number, part, state.lot, state.model, self._stages())
        self._set(job=None, cycles=number)
        self._announce(cycle, "settling" if self.config.source == DRIVERS else "placing")

    def _announce(self, cycle: Cycle, phase: Phase) -> None:
        self._set(cycle=cycle)
        self._enter(phase)
        self.effects.append(cycle)

    def _close(self, verdict: Verdict) -> None:
        cycle = self.state.cycle
        assert cycle
        elapsed_ms = 1000 * self._spent_s() if cycle.window else 0.0
        verdict = replace(verdict, elapsed_ms=elapsed_ms)
        if self.state.files and verdict.verdict == "error":
            verdict = replace(verdict, reason=naming(cycle.part, verdict.reason))
        self._publish(Result(cycle.key, cycle.model, cycle.lot, verdict))
        self._set(cycle=None)
        self._enter("waiting")

    def _lose(self, reason: str) -> None:
        """End the cycle through a fault of the cell's."""
        assert self.state.cycle
        self._close(Verdict.error(self.state.cycle.part, reason))
        if self.config.camera.stamps == "untrusted":
            # The lost frame may yet come, and nothing would tell it from the next part's.
            self._fault(reason)

    def _void(self, reason: str) -> None:
        if self.state.cycle:
            self._close(Verdict.error(self.state.cycle.part, reason))
        if self.state.job:
            self._refuse(self.state.job, reason)
            self._set(job=None)

    def _refuse(self, job: Job, reason: str) -> None:
        verdict = Verdict.error(job.part, reason)
        self._publish(Result(self._new_key(), self.state.model, job.lot or self.state.lot, verdict))

    def _fault(self, reason: str) -> None:
        self._void(reason)
        self._enter("failed" if self.state.length or not self.state.proven else "fault", reason)

    def _publish(self, result: Result) -> None:
        self._set(verdicts=self.state.verdicts + 1)
        self.effects.append(replace(result, number=self.state.verdicts))

    def _new_key(self) -> int:
        self._set(key=max(self.now.system_ns, self.state.key + 1))
        return self.state.key

    def _enter(self, phase: Phase, reason: str = "") -> None:
        self._set(phase=phase, since_s=self.now.steady_s, reason=reason)

    def _spent_s(self) -> float:
        return self.now.steady_s - self.state.since_s

    def _set(self, **changes: object) -> None:
        self.state = replace(self.state, **changes)  # type: ignore[arg-type]
