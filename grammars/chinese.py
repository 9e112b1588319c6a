"""Chinese numerals and dates as digits and English month names, which a translator can then copy."""

import calendar
import re
from functools import cache

import pynini
from pynini.lib import pynutil

_DIGITS = "一二三四五六七八九"
_NUMERAL = f"[{_DIGITS}两零〇十百千]"
_SPAN = re.compile(
    rf"百分之{_NUMERAL}+(?:点{_NUMERAL}+)?|(?<![\d.])(?:\d\d?|{_NUMERAL}+)月份?|{_NUMERAL}+[年日]|{_NUMERAL}{{2,}}"
)
_HALF_WIDTH = str.maketrans("０１２３４５６７８９％，：；？！（）“”。、", '0123456789%,:;?!()"".,')


@cache
def rule() -> pynini.Fst:
    """Numbers below 10,000, percentages, years read digit by digit, months and days."""
    with pynini.default_token_type("utf8"):
        digit = pynini.string_map(zip(_DIGITS, "123456789", strict=True))
        read_out = digit | pynini.cross(pynini.union("零", "〇"), "0")
        leading = digit | pynini.cross("两", "2")
        zero, gap = pynutil.insert("0"), pynini.cross("零", "0")
        tens = (digit | pynutil.insert("1")) + pynutil.delete("十") + (digit | zero)
        hundreds = leading + pynutil.delete("百") + (tens | gap + digit | zero**2)
        thousands = leading + pynutil.delete("千") + (hundreds | gap + (tens | zero + digit) | zero**3)
        large = tens | hundreds | thousands
        number = digit | large
        written = pynini.union(*"0123456789").closure(1)
        month = (number | written) @ pynini.string_map((str(n), calendar.month_name[n]) for n in range(1, 13))
        return pynini.union(
            large + pynini.accep("年").ques,
            number + pynutil.delete("日"),
            read_out**4 + pynini.accep("年").ques,
            month + pynutil.delete("月" + pynini.accep("份").ques),
            pynutil.delete("百分之") + number + (pynini.cross("点", ".") + read_out.plus).ques + pynutil.insert("%"),
        ).optimize()


@cache
def _rewritten(span: str) -> str:
    best = pynini.shortestpath(pynini.accep(span, token_type="utf8") @ rule())
    return f" {best.string('utf8')} " if best.num_states() else span


def normalize(line: str) -> str:
    return _SPAN.sub(lambda span: _rewritten(span[0]), line.translate(_HALF_WIDTH))
