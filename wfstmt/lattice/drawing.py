"""A lattice as a Graphviz picture."""

import subprocess
from dataclasses import dataclass

from wfstmt import limits
from wfstmt.errors import UsageError
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import arc_posteriors, best_path, transition_probabilities
from wfstmt.lattice.pruning import natural_scale

MAX_ARCS = 1000
# In a DOT string a backslash starts an escape, and an ampersand an entity.
_AS_TEXT = {**dict.fromkeys(range(32), "\ufffd"), **str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})}


@dataclass(frozen=True)
class Drawing:
    dot: str

    @classmethod
    def of(cls, lattice: Lattice, scale: float | None = None) -> "Drawing":
        """Each arc has its word and its posterior, which also sets its width. The best path is blue."""
        limits.check_limit(lattice.arcs, MAX_ARCS, "arcs to draw", "choose a smaller beam with --prune")
        cost = (scale or natural_scale(lattice)) * lattice.cost
        posteriors = arc_posteriors(lattice, transition_probabilities(lattice, cost))
        best = set(best_path(lattice, cost))
        lines = [
            "digraph lattice {",
            "rankdir=LR; ranksep=0.1; node [shape=point, width=0.1];",
            'edge [fontname="sans", arrowsize=0.5];',
        ]
        for row, chance in enumerate(posteriors):
            word = lattice.words[lattice.label[row]].translate(_AS_TEXT) if lattice.label[row] else "ε"
            style = f'penwidth={0.4 + 2.6 * chance:.2f}, color="{"#1f5fbf" if row in best else "#7a8494"}"'
            lines.append(f'{lattice.source[row]} -> {lattice.target[row]} [label="{word}\\n{chance:.2f}", {style}];')
        return cls("\n".join([*lines, "}\n"]))

    def svg(self) -> str:
        try:
            drawn = subprocess.run(["dot", "-Tsvg"], input=self.dot.encode(), capture_output=True, check=True)
            return drawn.stdout.decode()
        except (OSError, subprocess.CalledProcessError) as error:
            raise UsageError(f"SVG needs Graphviz's `dot` program ({error}); install it, or write DOT") from None

    def _repr_svg_(self) -> str:
        return self.svg()
