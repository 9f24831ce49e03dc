"""Which columns, of a table or an FCS file, hold numbers that measure nothing.

Files are often sorted or batched by label, so a rule on a row number or a donor is perfect and
useless; and new rows have no place on an embedding, and no cluster, until somebody computes one.
"""

import re
from collections.abc import Collection, Mapping

import numpy as np

from kgon.arrays import Floats
from kgon.errors import InputError
from kgon.text import by_reason

IDENTIFIER, EMBEDDING, CLUSTER = "identifier", "embedding", "cluster number"
EXCLUDED = "excluded"

# The patterns below see a name as lower-case words and numbers, with one space between them.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|\d+|#")
_EMBEDDING = re.compile(
    r"\b((t|vi|opt|bh|h|f ?it|cuda|qs) ?sne[xyz]?|u ?map[xyz]?|[a-z]{1,4}umap|dens ?map|tri ?map"
    r"|pa ?cmap|phate|embed ?som|diff(usion)? ?(map|component)|isomap|pseudo ?time"
    r"|embeddings?(?= \d| [xyz]$|$)|principal component|sc ?vi|x (pca|harmony|lsi|draw graph))\b"
    r"|^(pca(?! 3$)|p ?co ?a|nmds|harmony|lsi|latent|emb)( pc| dim| axis| comp\w*)? (\d+|[xyz])$"
)
# PC5 is also a dye, PCA3 a gene and DC1 a kind of cell: these are axes only in a set of them.
_AXIS = re.compile(r"(pca?|dc|ic|ld|mds|dim|component) \d+")

_CODE = r"(ids?|uid|uuid|no|nr|num|number|index|idx|code|key|names?|label|#)"
_CLUSTERING_TOOL = re.compile(
    r"\b(flow ?som|pheno ?graph|rphenograph|meta ?cluster(s|ing)?|(?<!v )leiden|louvain|x ?shift"
    r"|k ?means|h?dbscan|seurat clusters?|[sw]nn res|cluster ?x|flow ?means|dens ?vm)\b"
)
_CLUSTER = re.compile(
    rf"(.* )?((sub)?cluster(s|ing)?|clust|som|som node|meta(?= \d)|spade)( ?{_CODE}| k| res)?"
    r"( \d+)*|.*\bcluster assignments?"
)

_GROUPS = (
    "donor|batch|sample|patient|participant|subject|subj|specimen|individual|mouse|animal|plate"
    "|well|file|tube|slide|barcode|lane|run|rerun|replicate|rep|experiment|expt|fold|cohort|group"
    "|site|fov|roi|field|camcol|image|lot|library|row|user|customer|study|cent(er|re)|clinic|session"
    "|operator|scanner|flow ?cell|chip|hashtag|accession"
)
_ITEMS = (
    "obj|object|cell|event|case|record|obs|observation|person|pat|pt|exp|track|frame|hospital"
    "|school|household|family|machine|station|pool|trial|block|visit|u?subj"
)
_QUALIFIER = r"(orig(inal)?|source|metadata|fcs|cytof|staining|seq(uencing)?|bio|tech|cv) ?"
_GROUP = re.compile(
    rf"({_QUALIFIER})?(({_GROUPS})|({_GROUPS}|{_ITEMS}) ?{_CODE}( \d+| [xy])?)|orig ident|index|idx"
    r"|level 0|unnamed( \d+)*|index level \d+|event count|pid|mrn"
)
_NOISY_CODE = re.compile(r"(sample|file) ?(id|num|number)")  # FlowJo jitters them, for its plots
_INDICATOR = re.compile(rf"({_GROUPS}) (\d+|[a-z])")
_ID = re.compile(rf"(.* )?(id|uid|uuid)|.* ids|(.* )?id [a-z].*|.* ({_GROUPS}) {_CODE}")
_COUNTER = re.compile(rf"(.* )?({_CODE}|serial|.*id|sample|case|event)( \d+)?")

_COUNTER_IN_GROUP = re.compile(rf"{_COUNTER.pattern}|n|seq(uence)?|order|{_ITEMS}")

LONGITUDE = {"lon", "long", "lng", "longitude", "intptlon", "intptlong"}  # the last: US Census
LATITUDE = {"lat", "latitude", "intptlat"}
_STATISTIC = re.compile(
    r"^(n|num|no of|number of|total|mean|median)\b."
    r"|\b(per|count|size|mass|distance|dist|pct|percent|freq|frequency|fraction|proportion)\b"
)
_QUANTITY = re.compile(
    r"\b(years?|yr|age|months?|weeks?|days?|hours?|dose|temp|temperature|wavelength|depth|height"
    r"|length|weight|mass|size|count|price|income|distance|area|volume|population|gdp|salary"
    r"|score|amount|cost|easting|northing|coord\w*)\b"
)


def why_no_measurement(name: str, values: Floats, names: Collection[str] = ()) -> str | None:
    """`IDENTIFIER`, `EMBEDDING` or `CLUSTER` if the column is one, and None if it may be measured.

    `values` are in the file's order, with NaN for a blank. `names` are those of its columns of
    numbers, but for the label.
    """
    words = _words(name)
    if _EMBEDDING.search(words) or _is_axis(words, values, names):
        return EMBEDDING
    if not _STATISTIC.search(words) and (
        _CLUSTERING_TOOL.search(words) or (_CLUSTER.fullmatch(words) and _are_codes(values))
    ):
        return CLUSTER
    is_dye = words == "donor" and "acceptor" in map(_words, names)  # as in FRET
    if is_dye or _is_coordinate(name, values, names):
        return None
    return IDENTIFIER if _is_identifier(words, values) else None


def why_no_category(name: str) -> str | None:
    """The same for a column of text, whose values are codes of some kind."""
    return why_no_measurement(name, np.zeros(1))


def no_columns(file: str, skipped: Mapping[str, str]) -> InputError:
    """The error for a file all of whose columns were passed over."""
    seen = f", only {by_reason(skipped)}" * bool(skipped)
    hint = "; --columns A,B uses the ones that it names"
    usable = not {IDENTIFIER, EMBEDDING, CLUSTER}.isdisjoint(skipped.values())
    return InputError(f"{file} has no column of measurements{seen}{hint * usable}.")


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def _is_coordinate(name: str, values: Floats, names: Collection[str]) -> bool:
    """On a grid these count up too, and repeat. X is also what R calls its row numbers."""
    axes = ("X", "Y", "Z") if name.isupper() else ("x", "y", "z")
    if name in axes and {*axes[:2]} <= {*names}:
        return _are_whole(values) and 3 * len(np.unique(values)) <= len(values)
    return _words(name) in LONGITUDE | LATITUDE


def _is_axis(words: str, values: Floats, names: Collection[str]) -> bool:
    if not (match := _AXIS.fullmatch(words)):
        return False
    in_a_set = {f"{match[1]} 1", f"{match[1]} 2"} <= set(map(_words, names))
    if match[1] in ("pc", "pca"):
        return in_a_set or words in ("pc 1", "pc 2")
    return in_a_set and bool((values < 0).any())


def _are_whole(values: Floats) -> bool:
    return all(np.array_equal(x, np.rint(x), equal_nan=True) for x in (values[:100], values))


def _are_codes(values: Floats) -> bool:
    """Whole numbers; or few different ones, as codes are once they have been put on a scale."""
    return _are_whole(values) or len(np.unique(values)) <= min(len(values) / 10, 50)


def _is_identifier(words: str, values: Floats) -> bool:
    if _NOISY_CODE.fullmatch(words):
        return True
    if _GROUP.fullmatch(words) or _ID.fullmatch(words):
        return _are_codes(values)
    if re.fullmatch(r"time ?(stamp|\w{1,3})?", words):
        times = values[np.isfinite(values)]
        if len(times) > 1 and np.mean(times[1:] < times[:-1]) <= 0.02:  # once for each sample
            return True
    if _QUANTITY.search(words) or not _are_whole(values):
        return False
    values = values[np.isfinite(values)]
    if _INDICATOR.fullmatch(words) and np.isin(values, (0, 1)).all():
        return True
    return len(values) > 1 and _number_the_rows(values, words)


def _number_the_rows(values: Floats, words: str) -> bool:
    """Whether whole numbers count up, or hardly repeat and are in order, dense or named so."""
    if values.min() < 0:
        return False
    steps = np.diff(values)
    counts_up = len(values) >= 8 and np.mean(steps == 1) >= 0.9  # perhaps anew in each group
    if counts_up and (_COUNTER_IN_GROUP.fullmatch(words) or not _is_raster(values)):
        return True
    if _COUNTER.fullmatch(words):
        return len(np.unique(values)) >= 0.9 * len(values)
    if len(values) >= 20 and ((steps > 0).all() or (steps < 0).all()):
        return True
    dense = 12 <= len(values) <= np.ptp(values) + 1 <= 1.25 * len(values)
    return bool(dense and len(np.unique(values)) == len(values))


def _is_raster(values: Floats) -> bool:
    """Whether a count runs along a grid's lines: equally long ones, or many with ragged starts.

    A count within groups of different sizes begins alike in each, and tells the large ones.
    """
    starts = np.flatnonzero(np.diff(values, prepend=np.inf) < 0)
    lengths = np.diff(starts, append=len(values))
    is_full = len(starts) >= 3 and lengths.min() >= 0.9 * lengths.max()
    return bool(is_full or (len(starts) >= 8 and len(np.unique(values[starts])) > 2))
