from hypothesis import given
from hypothesis import strategies as st

from eval_compare.reports.build.differ import differences
from eval_compare.reports.redact import Redactor

REDACT = Redactor({})
TEXT = st.lists(st.sampled_from(["a ", "bb ", "c\n", "dd", " ", "é", "字", ", "]), max_size=40)


def whole(pieces):
    return "".join(text for text, _ in pieces)


def changed(pieces):
    return [text.strip() for text, is_changed in pieces if is_changed]


def prose(words):
    return " ".join(f"w{number * 7919 % 1013}" for number in range(words))


@given(TEXT, TEXT, st.integers(1, 60))
def test_texts_that_fit_are_shown_whole(first, second, copies):
    before, after = "".join(first) * copies, "".join(second) * copies
    old, new = differences(before, after, 10_000, REDACT)
    assert (whole(old), whole(new)) == (before, after)


@given(TEXT, TEXT, st.integers(1, 60))
def test_long_texts_are_cut_and_still_differ(first, second, copies):
    start = prose(300)
    before, after = start + "".join(first) * copies, start + "".join(second) * copies
    old, new = differences(before, after, 200, REDACT)
    assert max(len(whole(old)), len(whole(new))) <= 220
    assert (whole(old) == whole(new)) == (before == after)


def test_only_the_changed_words_are_marked():
    old, new = differences("Return it in 30 days.", "Return it in 14 days.", 700, REDACT)
    assert (changed(old), changed(new)) == (["30"], ["14"])


def test_texts_that_share_little_are_not_marked():
    old, new = differences("It is safe to eat.", "Never give a child nuts, it says.", 700, REDACT)
    assert changed(old) == changed(new) == []


def test_differences_far_apart_are_all_shown():
    filler = prose(5000)
    before = f"{filler} first {filler} second {filler} third"
    after = f"{filler} one {filler} two more {filler} three"
    old, new = differences(before, after, 700, REDACT)
    assert changed(old) == ["first", "second", "third"]
    assert changed(new) == ["one", "two more", "three"]


def test_unmarked_texts_are_cut_to_the_first_difference():
    filler = prose(5000)
    old, new = differences(f"{filler} yes", f"{filler} no", 300, REDACT, mark_words=False)
    assert whole(old).endswith(" yes")
    assert whole(new).endswith(" no")
    assert len(whole(new)) < 300


def test_an_insertion_makes_no_false_difference_where_the_texts_are_cut():
    filler = prose(5000)
    old, new = differences(f"Yes. {filler}", f"Yes, of course. {filler}", 700, REDACT)
    assert (changed(old), changed(new)) == ([], [", of course"])
