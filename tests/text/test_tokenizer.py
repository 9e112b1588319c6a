import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wfstmt.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Hello, world!", "Hello|,|world|!"),
        ("“Don’t,” she said...", "“|Don’t|,|”|she|said|..."),
        ("It costs $1,234.50 at 10:30.", "It|costs|$|1,234.50|at|10:30|."),
        ("(see https://a.org/b_(c)?d=1&e=2).", "(|see|https://a.org/b_(c)?d=1&e=2|)|."),
        ("mail a.b+c@d.org, now", "mail|a.b+c@d.org|,|now"),
        ('<a href="x y">{name}</a> %1$s {{ n }} ${v} 5%', '<a href="x y">|{name}|</a>|%1$s|{{ n }}|${v}|5|%'),
        ("a < b and c > d", "a|<|b|and|c|>|d"),
        ("我有3.5个iPhone。", "我|有|3.5|个|iPhone|。"),
        ("见www.a.cn。コーヒー", "见|www.a.cn|。|コ|ー|ヒ|ー"),
        ("قَالَ، हिन्दी", "قَالَ|،|हिन्दी"),
        ("it &apos;s 👩‍💻", "it|&apos;|s|👩‍💻"),
    ],
)
def test_words(line, words):
    assert Tokenizer().words(line) == words.split("|")


def test_tokenized_splits_on_ascii_space_alone():
    assert Tokenizer(tokenized=True, lowercase=True).words("A,b\u00a0c \td") == ["a,b\u00a0c", "d"]


@settings(max_examples=500)
@given(st.text() | st.text(" \t\u00a0\u2028\x1c\u200d\u0301a1.,-<>{}%&;/中"), st.booleans(), st.booleans())
def test_forms_give_the_line_back_and_agree_with_words(line, tokenized, lowercase):
    tokenizer = Tokenizer(tokenized, lowercase)
    forms = tokenizer.forms(line)
    assert "".join(forms) == line
    assert [word for word in map(tokenizer.word, forms) if word] == tokenizer.words(line)
