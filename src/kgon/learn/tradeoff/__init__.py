"""The one loop behind every objective, floor, frontier and scan.

`candidate` turns an objective into weighted solves, and their bounds into a proof. `branching`
extends it to level curves that bend and to floors, with lines from `chords` and shapes from
`resizing`. `plane` is the exact geometry of true against false positives.
"""
