"""The structure that a graph asserts, with every hidden cause spelt out, and d-separation on it."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.graph.graph import Graph, ordered

Links = Mapping[str, frozenset[str]]
NOBODY: frozenset[str] = frozenset()


class Cycle(Refusal):
    def __init__(self, *path: str) -> None:
        super().__init__(
            f"The arrows {' → '.join(map(quoted, path))} form a cycle, and nothing can cause itself.",
            "Remove or reverse one of them. For feedback, draw each variable once for each point in time.",
        )
        self.path = self.args = path


@dataclass(frozen=True)
class Dag:
    parents: Links
    children: Links
    # Latent variables, and the unnamed ones: one for each `<->`, and one behind each group.
    hidden: frozenset[str] = NOBODY

    @classmethod
    def of(cls, graph: Graph) -> "Dag":
        _check_directed(graph)
        causal_order(graph)
        common = {common_cause(edge.tail, edge.head): edge for edge in graph.edges if edge.mark == "<->"}
        arrows = [*graph.arrows, *((cause, end) for cause, edge in common.items() for end in (edge.tail, edge.head))]
        latent = frozenset(node.name for node in graph.nodes if node.latent)
        dag = cls({}, {}, latent).with_hidden(common).with_arrows(arrows, graph.by_name)
        for group, members in graph.groups.items():
            if len(members) > 1:
                hub = f"\0{group}"
                dag = dag.with_hidden([hub]).with_arrows(dag.arrows_of_hub(hub, members))
        return dag

    def with_arrows(self, arrows: Iterable[tuple[str, str]], nodes: Iterable[str] = ()) -> "Dag":
        parents = {name: set(self.parents.get(name, ())) for name in (*self.parents, *nodes)}
        children = {name: set(self.children.get(name, ())) for name in parents}
        for tail, head in arrows:
            parents[head].add(tail)
            children[tail].add(head)
        return replace(self, parents=_frozen(parents), children=_frozen(children))

    def with_hidden(self, names: Iterable[str]) -> "Dag":
        new = dict.fromkeys(names, NOBODY)
        return Dag({**self.parents, **new}, {**self.children, **new}, self.hidden.union(new))

    def arrows_of_hub(self, hub: str, members: tuple[str, ...]) -> list[tuple[str, str]]:
        """A hidden hub stands for all relations among members: it joins them, and shares out their causes."""
        causes = self.parents_of(members) - self.descendants(members)
        return [*((cause, hub) for cause in causes), *((hub, name) for name in members)]

    def without_arrows(self, tails: Iterable[str], heads: Set[str] | None = None) -> "Dag":
        """Cuts the arrows out of `tails`: all of them, or those into `heads`."""
        cut = frozenset(tails)
        ends = self.children_of(cut) if heads is None else self.children_of(cut) & heads
        parents = {**self.parents, **{head: self.parents[head] - cut for head in ends}}
        return Dag(parents, {**self.children, **{tail: self.children[tail] - ends for tail in cut}}, self.hidden)

    @cached_property
    def observed(self) -> frozenset[str]:
        return frozenset(self.parents) - self.hidden

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Causes before their effects."""
        return _sorted({name: ordered(self.parents[name]) for name in ordered(self.parents)})

    def parents_of(self, names: Iterable[str]) -> set[str]:
        return _next(self.parents, names)

    def children_of(self, names: Iterable[str]) -> set[str]:
        return _next(self.children, names)

    def ancestors(self, names: Iterable[str], avoiding: Set[str] = NOBODY) -> set[str]:
        """The names themselves, and all that reach them along arrows that stay clear of `avoiding`."""
        return reach(self.parents, names, avoiding)

    def descendants(self, names: Iterable[str], avoiding: Set[str] = NOBODY) -> set[str]:
        return reach(self.children, names, avoiding)

    def projected(self, kept: Set[str]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """For each of `kept`, with all others taken as hidden: its nearest causes among them, and its hidden ones."""
        hidden = {name: self.ancestors([name], avoiding=kept) - {name} for name in kept}
        return {name: self.parents_of({name, *causes}) & kept for name, causes in hidden.items()}, hidden

    def connected(self, names: Iterable[str], given: Set[str] = NOBODY) -> set[str]:
        """All that an open path joins to `names`, with the members of `given` at which such a path arrives."""
        rising, falling = set(names), set[str]()
        risen, fallen = set(rising), set[str]()
        while rising or falling:
            rising, falling = (
                self.parents_of((rising - given) | (falling & given)) - risen,
                self.children_of((rising | falling) - given) - fallen,
            )
            risen |= rising
            fallen |= falling
        return risen | fallen

    def separated(self, these: Iterable[str], those: Iterable[str], given: Set[str] = NOBODY) -> bool:
        return self.connected(these, given).isdisjoint(those)

    def flood(self, start: Iterable[str], within: Set[str], walls: Set[str]) -> tuple[set[str], set[str]]:
        """Spreads through the moral graph of the ancestral set `within`. Gives the area covered and the walls met."""
        inside, met = set(start), set[str]()
        front, families = set(inside), set[str]()
        while front:
            fresh = (front | (self.children_of(front) & within)) - families
            families |= fresh
            near = (fresh | self.parents_of(fresh)) - inside
            met |= near & walls
            front = near - walls
            inside |= front
        return inside, met

    def open_path(self, start: str, end: str, given: Set[str] = NOBODY) -> tuple[str, ...]:
        """A shortest open path, or () if there is none."""
        opened = self.ancestors(given)
        came_from: dict[tuple[str, bool], tuple[str, bool] | None] = {(start, True): None}
        queue = [(start, True)]
        for state in queue:
            name, rising = state
            if name == end:
                return _traced(came_from, state)
            may_rise = name not in given if rising else name in opened
            steps = [(parent, True) for parent in ordered(self.parents[name]) if may_rise]
            steps += [(child, False) for child in ordered(self.children[name]) if name not in given]
            for step in steps:
                if step not in came_from:
                    came_from[step] = state
                    queue.append(step)
        return ()


def common_cause(one: str, other: str) -> str:
    return f"\0{one}\0{other}"


def is_unnamed(name: str) -> bool:
    return name.startswith("\0")


def joined_by(name: str) -> tuple[str, ...]:
    """The two ends of an unnamed common cause, or the group that a hub stands behind."""
    return tuple(name.split("\0")[1:])


def causal_order(graph: Graph) -> tuple[str, ...]:
    """The variables, causes first. Refuses a cycle."""
    parents: dict[str, list[str]] = {name: [] for name in graph.by_name}
    for tail, head in graph.arrows:
        parents[head].append(tail)
    return _sorted(parents)


def reach(links: Mapping[str, Set[str]], names: Iterable[str], avoiding: Set[str] = NOBODY) -> set[str]:
    found = set(names)
    front = set(found)
    while front:
        front = _next(links, front) - found - avoiding
        found |= front
    return found


def both_ways(links: Mapping[str, Set[str]]) -> dict[str, set[str]]:
    ties = {name: set(others) for name, others in links.items()}
    for name, others in links.items():
        for other in others:
            ties.setdefault(other, set()).add(name)
    return ties


def _next(links: Mapping[str, Set[str]], names: Iterable[str]) -> set[str]:
    return set[str]().union(*map(links.__getitem__, names))


def _frozen(links: Mapping[str, set[str]]) -> Links:
    return {name: frozenset(others) for name, others in links.items()}


def _sorted(parents: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise Cycle(*error.args[1]) from None


def _traced(came_from: Mapping[tuple[str, bool], tuple[str, bool] | None], last: tuple[str, bool]) -> tuple[str, ...]:
    states = [last]
    while earlier := came_from[states[-1]]:
        states.append(earlier)
    return tuple(name for name, _ in reversed(states))


def _check_directed(graph: Graph) -> None:
    if graph.kind in ("mag", "pag"):
        raise Refusal(
            f"The graph is a {graph.kind.upper()}, whose marks describe ancestry rather than direct causes.",
            "Decide on each arrow, and write the graph as a dag.",
        )
    if undecided := [f"{edge.tail} – {edge.head}" for edge in graph.edges if edge.undecided]:
        raise Refusal(
            f"The graph does not say which way {listed(undecided, 4)} {'points' if len(undecided) == 1 else 'point'}.",
            "Draw each from cause to effect, or as a hidden common cause.",
        )
