"""A tiny made-up data folder, for a quick run of the recipes: `python -m recipes.sample DATA`."""

import random
import sys
from itertools import product
from pathlib import Path

# English, Arabic and Chinese.
_SUBJECTS = [("The boy", "الولد", "男孩"), ("The teacher", "المعلم", "老师"), ("The doctor", "الطبيب", "医生")]
_VERBS = [("saw", "شاهد", "看见了"), ("bought", "اشترى", "买了"), ("found", "وجد", "找到了"), ("sold", "باع", "卖了")]
_OBJECTS = [
    ("the book", "الكتاب", "书"),
    ("a car", "سيارة", "汽车"),
    ("his pen", "قلمه", "他的笔"),
    ("a pen", "قلم", "笔"),
]
_PLACES = [
    ("in the city", "في المدينة", "在城市"),
    ("at the market", "بالسوق", "在市场"),
    ("in March", "في مارس", "在三月"),
]


def write_sample(folder: Path) -> None:
    rng = random.Random(0)
    rows = [
        {
            "en": f"{s[0]} {v[0]} {o[0]} {p[0]}.",
            "ar": f"{v[1]} {s[1]} {o[1]} {p[1]}.",
            "zh": f"{s[2]}{p[2]}{v[2]}{o[2]}。",
        }
        for s, v, o, p in product(_SUBJECTS, _VERBS, _OBJECTS, _PLACES)
    ]
    rng.shuffle(rows)

    def write(name: str, lines: list[str]) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def with_mistake(line: str) -> str:
        return line.replace(rng.choice(line.split()), rng.choice(["some", "it", "that"]), 1)

    write("monolingual/sample.en", [row["en"] for row in rows[24:]])
    for language in ("ar", "zh"):
        for side in (language, "en"):
            write(f"parallel/{language}-en/sample.{side}", [row[side] for row in rows[24:80]])
        for split, some in (("tune", rows[:12]), ("test", rows[12:24])):
            stem = f"systems/sample-{language}-en/{split}"
            write(f"{stem}/source.txt", [row[language] for row in some])
            write(f"{stem}/reference.txt", [row["en"] for row in some])
            for name in ("one", "two", "three"):
                write(f"{stem}/systems/{name}.txt", [with_mistake(row["en"]) for row in some])


if __name__ == "__main__":
    write_sample(Path(sys.argv[1]))
