"""Scores ring records against the rings that were planted."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from statistics import median

GRACE_SECONDS, GOOD_F1 = 300, 0.9
HEADER = ["Planted", "Found", "Least F1", "False alarms", "Told twice", "Records a ring", "Delay: links", "co-action"]


@dataclass
class Ring:
    kind: str
    members: set[str]
    time: float  # of a record, or of a planted ring's last action
    id: int = 0
    absorbed: Sequence[int] = ()
    begin: float = 0


def f1(a: set[str], b: set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b))


def read_records(lines: Iterable[str]) -> list[Ring]:
    return [
        Ring(
            r["kind"],
            set(r["members"]),
            datetime.fromisoformat(r["time"]).timestamp(),
            r["ring"],
            r.get("absorbed", ()),
        )
        for r in map(json.loads, lines)
    ]


def read_planted(folder: Path) -> list[Ring]:
    listed = json.loads((folder / "rings.json").read_text())
    planted = [Ring(r["kind"], set(r["members"]), r["end"], begin=r.get("begin", 0)) for r in listed]
    if all(ring.begin for ring in planted):
        return planted
    # DATA's generator leaves it out. Its link rings take 15 minutes, and ring N likes posts named paidN.
    suspects = set().union(*(ring.members for ring in planted))
    for line in (folder / "events.jsonl").read_text().splitlines():
        if line.split('"', 6)[5] in suspects:  # the source, without parsing every line
            event = json.loads(line)
            for number, ring in enumerate(planted):
                linked = {event["src"], event["dst"]} <= ring.members and event["time"] >= ring.time - 900
                liked = event.get("object", "").endswith(f"/paid{number}")
                if not ring.begin and (linked if ring.kind == "links" else liked):
                    ring.begin = event["time"]
    return planted


@dataclass
class Score:
    """A ring is found if its last record within the grace has a good F1. A record is a false
    alarm unless most of its members are of one planted ring of its kind."""

    f1s: list[float] = field(default_factory=list)
    false_alarms: int = 0
    told_twice: int = 0
    records: int = 0
    delays: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, planted: list[Ring], records: list[Ring]) -> None:
        def is_of(record: Ring, ring: Ring) -> bool:
            return record.kind == ring.kind and 2 * len(record.members & ring.members) > len(record.members)

        self.false_alarms += len({r.id for r in records if not any(is_of(r, ring) for ring in planted)})
        for ring in planted:
            own = [r for r in records if is_of(r, ring)]
            timely = [r for r in own if r.time <= ring.time + GRACE_SECONDS]
            self.f1s.append(f1(timely[-1].members, ring.members) if timely else 0)
            repeats = len(own) - len({frozenset(r.members) for r in own})
            self.told_twice += repeats > 0 or len({r.id for r in own}) > 1
            self.records += len(own)
            if own:
                self.delays[ring.kind].append(own[0].time - ring.begin)

    def cells(self) -> list[str]:
        return [
            str(len(self.f1s)),
            str(sum(value >= GOOD_F1 for value in self.f1s)),
            f"{min(self.f1s):.2f}",
            str(self.false_alarms),
            str(self.told_twice),
            f"{self.records / len(self.f1s):.1f}",
            *(f"{median(self.delays[kind]):.0f} s" if self.delays[kind] else "" for kind in ("links", "coaction")),
        ]
