"""Small random machines, and slow, obvious answers about them that share no code with the package."""

import math
from collections import Counter

import pynini
from hypothesis import strategies as st

WORDS = ["<eps>", "a", "b", "c", "d"]


def machine(arcs, finals, words=WORDS):
    """From (source, target, word, cost) and {state: cost}. The start is the first state named."""
    symbols, fst = pynini.SymbolTable(), pynini.Fst()
    for word in words:
        symbols.add_symbol(word)
    fst.add_states(1 + max([*finals, *(state for arc in arcs for state in arc[:2])]))
    fst.set_start(arcs[0][0] if arcs else next(iter(finals)))
    for source, target, word, cost in arcs:
        fst.add_arc(source, pynini.Arc(symbols.find(word), symbols.find(word), cost, target))
    for state, cost in finals.items():
        fst.set_final(state, cost)
    return fst.set_input_symbols(symbols).set_output_symbols(symbols)


@st.composite
def machines(draw, offsets=(0,), words=WORDS):
    """Acyclic, in any numbering, with epsilons, duplicates, dead ends and final weights."""
    size, offset = draw(st.integers(1, 7)), draw(st.sampled_from(offsets))
    cost = st.integers(-8, 24).map(lambda eighths: eighths / 8)
    ends = [(state, state + 1) for state in range(size - 1)]
    ends += [
        (a, b) for a, b in draw(st.lists(st.tuples(st.integers(0, size), st.integers(0, size)), max_size=16)) if a < b
    ]
    name = draw(st.permutations(range(size + 1)))
    finals = {
        name[state]: draw(cost) + offset for state in {size - 1, *draw(st.lists(st.integers(0, size - 1), max_size=2))}
    }
    fst = machine([(name[a], name[b], draw(st.sampled_from(words)), draw(cost)) for a, b in ends], finals, words)
    fst.add_states(size + 1 - fst.num_states())
    return fst.set_start(name[0])


def paths_of(fst, state=None):
    """Every path's words and cost."""
    state = fst.start() if state is None else state
    found = [((), float(fst.final(state)))] if float(fst.final(state)) < math.inf else []
    for arc in fst.arcs(state):
        word = fst.output_symbols().find(arc.olabel)
        word = () if word in ("<eps>", "<s>", "</s>") else (word,)
        found += [(word + words, float(arc.weight) + cost) for words, cost in paths_of(fst, arc.nextstate)]
    return found


def lattice_paths(lattice, column=None):
    """Every path's words and its total in a feature, or its cost."""
    values = lattice.cost if column is None else lattice.features[column]
    reaching = {0: [((), 0.0)]}
    for source, target, label, value in zip(lattice.source, lattice.target, lattice.label, values, strict=True):
        word = (lattice.words[label],) if label > 2 else ()
        reaching.setdefault(target, []).extend((words + word, total + value) for words, total in reaching[source])
    return reaching[lattice.states - 1]


def rounded(paths, digits=3):
    return sorted((words, round(value + 1e-4 / 3, digits)) for words, value in paths)


def best_costs(paths):
    return dict(sorted(paths, key=lambda path: -path[1]))


def grams(words, orders=4):
    padded = ("<s>", *words, "</s>")
    return [padded[i : i + n] for n in range(1, orders + 1) for i in range(len(padded) - n + 1)]


def probabilities(paths, scale):
    lowest = min(cost for _, cost in paths)
    mass = [math.exp(scale * (lowest - cost)) for _, cost in paths]
    return [(words, one / sum(mass)) for (words, _), one in zip(paths, mass, strict=True)]


def gram_posteriors(paths, scale):
    found = Counter()
    for words, chance in probabilities(paths, scale):
        found.update(dict.fromkeys(grams(words), chance))
    return found


def linear_gain(words, posteriors, p=0.8, r=0.62):
    return -0.1 * (len(words) + 2) + sum(posteriors[u] / (40 * p * r ** (len(u) - 1)) for u in grams(words))


def stupid_backoff(sentences, order):
    counts = Counter(gram for sentence in sentences for gram in grams(sentence.split(), order))
    total = sum(len(sentence.split()) + 1 for sentence in sentences)

    def word_score(gram):
        if counts[gram]:
            return counts[gram] / (counts[gram[:-1]] if len(gram) > 1 else total)
        return 0.4 * (word_score(gram[1:]) if len(gram) > 1 else 1 / total)

    def score(words):
        padded = ("<s>", *words, "</s>")
        return sum(math.log(word_score(padded[max(0, i + 1 - order) : i + 1])) for i in range(1, len(padded)))

    return score
