"""Cytobank's Gating-ML, which keeps its tree and its gates for single files outside the standard.

Its gates have no parents. A population is the Boolean "and" of all gates on the way to it, and a
gate that was tailored to a file is a further gate with the same `gate_id`.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from kgon.io.workspaces.xml import Element, children
from kgon.model.manual_gates import Boolean, ManualGate
from kgon.text import fold


def fact(gate: Element, name: str) -> str:
    """What Cytobank notes of a gate; blank if the gate is not Cytobank's."""
    found = children(gate, "custom_info", "cytobank", name)
    return next(((each.text or "").strip() for each in found), "")


def tailored_file(gate: Element) -> str:
    return fold(fact(gate, "fcs_file_filename"))


def tailored(gates: Sequence[Element], names: Collection[str]) -> list[tuple[Element, Element]]:
    """Each gate that populations refer to, and the one that stands for it in a file of `names`."""
    own = {fact(gate, "gate_id"): gate for gate in gates if tailored_file(gate) in names}
    own.pop("", None)
    return [(g, own.get(fact(g, "gate_id"), g)) for g in gates if not tailored_file(g)]


def as_tree(gates: Sequence[ManualGate]) -> list[ManualGate]:
    """Each population under the one that has most of its gates, and no others."""
    terms = {
        place: list(dict.fromkeys(zip(shape.operands, shape.negated, strict=True)))
        for place, gate in enumerate(gates)
        if isinstance(shape := gate.shape, Boolean)
    }
    used = {operand for found in terms.values() for operand, _ in found}
    has_unions = any(isinstance(g.shape, Boolean) and not g.shape.needs_all for g in gates)
    if has_unions or used & set(terms) or any(gate.parent is not None for gate in gates):
        return list(gates)
    tree: list[ManualGate] = []
    ends: dict[frozenset[tuple[int, bool]], int | None] = {frozenset(): None}
    for place in sorted(terms, key=lambda place: len(terms[place])):
        name, own = gates[place].name, frozenset(terms[place])
        above = max((each for each in ends if each < own), key=len)
        parent, added = ends[above], [term for term in terms[place] if term not in above]
        for number, (operand, negated) in enumerate(added, start=1):
            step = name if number == len(added) else f"{name} gate {number}"
            tree.append(replace(gates[operand], name=step, parent=parent, inside=not negated))
            parent = len(tree) - 1
        ends.setdefault(own, parent)
    return tree + [g for place, g in enumerate(gates) if place not in terms and place not in used]
