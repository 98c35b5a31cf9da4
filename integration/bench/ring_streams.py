"""Writes two days of follows and likes over a graph, with rings of many sizes and speeds: ring_streams.py EDGES DIR SEED.

Unlike uniform traffic, the background is bursty and has taste: accounts follow in sessions, and
keen ones like most posts of their neighbours, soon after these appear.
"""

import json
import math
import random
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

START, MINUTE, HOUR = 1_790_000_000, 60, 3600
LENGTH = 48 * HOUR
# Members, minutes, and the share of pairs that link.
LINK_RINGS = [(6, 3, 1.0), (10, 60, 0.8), (25, 1, 0.5), (30, 240, 0.7), (80, 30, 0.4), (250, 90, 0.35)]
# Members, objects, minutes between objects, seconds in which they act, and the share who do.
COACTION_RINGS = [
    (5, 5, 10, 30, 1.0),
    (8, 12, 120, 45, 0.9),
    (30, 30, 5, 60, 0.5),
    (40, 25, 10, 180, 0.9),
    (150, 10, 1, 20, 0.9),
    (800, 15, 15, 60, 0.8),
]


class Stream:
    def __init__(self, edges: list[list[str]], seed: int) -> None:
        self.random = random.Random(seed)
        self.edges = edges
        self.neighbours: dict[str, list[str]] = defaultdict(list)
        for a, b in edges:
            self.neighbours[a].append(b)
            self.neighbours[b].append(a)
        self.accounts = list(self.neighbours)
        self.events: list[tuple[float, str, str, str]] = []
        self.rings: list[dict[str, object]] = []

    def follow_in_sessions(self) -> None:
        sessions = {a: [self.random.uniform(0, LENGTH) for _ in range(3)] for a in self.accounts}
        for edge in self.edges:
            a, b = self.random.sample(edge, 2)
            self.events.append((self.random.choice(sessions[a]) + self.random.expovariate(1 / 120), a, b, ""))

    def like_posts(self, likes: int) -> None:
        keenness = {a: self.random.betavariate(0.3, 1.5) for a in self.accounts}
        goal = len(self.events) + likes
        while len(self.events) < goal:
            author, time = self.random.choice(self.random.choice(self.edges)), self.random.uniform(0, LENGTH)
            for fan in self.neighbours[author]:
                if self.random.random() < keenness[fan]:
                    delay = self.random.lognormvariate(math.log(30 * MINUTE), 1.5)
                    self.events.append((time + delay, fan, author, f"{author}/{time:.0f}"))

    def recruit(self, size: int) -> list[str]:
        if self.random.random() < 0.5:
            return self.random.sample(self.accounts, size)
        return [f"fresh{len(self.rings)}-{i}" for i in range(size)]

    def plant(self, kind: str, members: list[str], events: list[tuple[float, str, str, str]]) -> None:
        begin = self.random.uniform(LENGTH / 2, LENGTH - events[-1][0] - HOUR)
        self.events += [(begin + time, a, b, post) for time, a, b, post in events]
        first, last = START + begin + events[0][0], START + begin + events[-1][0]
        self.rings.append({"kind": kind, "members": members, "begin": first, "end": last})

    def plant_links(self, size: int, minutes: int, density: float) -> None:
        members = self.recruit(size)
        pairs = [pair for pair in combinations(members, 2) if self.random.random() < density]
        self.plant("links", members, sorted((self.random.uniform(0, minutes * MINUTE), a, b, "") for a, b in pairs))

    def plant_coaction(self, size: int, objects: int, minutes: int, seconds: int, share: float) -> None:
        members = self.recruit(size)
        events = [
            (turn * minutes * MINUTE + self.random.uniform(0, seconds), member, author, f"{author}/ad{len(self.rings)}")
            for turn, author in enumerate(self.random.sample(self.accounts, objects))
            for member in self.random.sample(members, round(share * size))
        ]
        self.plant("coaction", members, sorted(events))


def main() -> None:
    edges = [line.split("\t")[:2] for line in Path(sys.argv[1]).read_text().splitlines()]
    stream, folder = Stream(edges, int(sys.argv[3])), Path(sys.argv[2])
    stream.follow_in_sessions()
    stream.like_posts(len(edges))
    for links in LINK_RINGS:
        stream.plant_links(*links)
    for coaction in COACTION_RINGS:
        stream.plant_coaction(*coaction)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "events.jsonl").open("w") as file:
        for time, a, b, post in sorted(event for event in stream.events if event[0] <= LENGTH):
            event = {"time": round(START + time, 3), "src": a, "dst": b} | ({"object": post} if post else {})
            file.write(json.dumps(event) + "\n")
    (folder / "rings.json").write_text(json.dumps(stream.rings))


if __name__ == "__main__":
    main()
