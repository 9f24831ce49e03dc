"""The families of shapes, and `maximize`, which searches any of them.

A family's line here is all that the package, the command and the model files need to know of it.
"""

from kgon.families.balls import Balls as Balls
from kgon.families.base import FAMILIES as FAMILIES
from kgon.families.base import Family as Family
from kgon.families.boxes import Boxes as Boxes
from kgon.families.halfspaces import Halfspaces as Halfspaces
from kgon.families.intervals import Intervals as Intervals
from kgon.families.maximize import maximize as maximize
from kgon.families.place import place as place
from kgon.families.polygons import Polygons as Polygons
from kgon.families.polyhedra import Polyhedra as Polyhedra
from kgon.families.prepare import Prepared as Prepared
from kgon.families.prepare import prepare as prepare
from kgon.families.solution import Progress as Progress
from kgon.families.solution import Solution as Solution
from kgon.families.solve import Result as Result
from kgon.families.solve import solve as solve
from kgon.families.stripes import Stripes as Stripes
from kgon.families.unions import Unions as Unions
