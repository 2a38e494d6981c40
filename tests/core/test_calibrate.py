from tests.command import invoke, put, suite


def calibrate(folder, runs, *flags):
    names = [put(folder, f"run{number}", run) for number, run in enumerate(runs)]
    return invoke("calibrate", *names, *flags, folder=folder)


def runs(count):
    """c7 fails in every other run, and c9 in one."""
    return [suite(50, [7] * (number % 2) + [9] * (number == 2)) for number in range(count)]


def test_it_gives_the_rate_of_each_verdict_and_the_flakiest_cases(tmp_path):
    text = calibrate(tmp_path, runs(7)).text
    assert "got block: 0 of 7" in text
    assert "got review: 1 of 7" in text
    assert "got pass: 6 of 7" in text
    assert text.index("c7 ") < text.index("c9 ")
    assert "A break of 3 cases (6%) is blocked" in text
    assert "Give at least 8 runs" in text


def test_it_uses_the_settings(tmp_path):
    text = calibrate(tmp_path, runs(6), "--max-case-regression", 0).text
    assert "got block: 4 of 6 (67%), by max-case-regression 4" in text


def test_with_enough_runs_it_replays_rechecks(tmp_path):
    one_look, with_rechecks = calibrate(tmp_path, runs(12)).text.split("With rechecks (")
    assert "A break of 2 cases" in one_look
    assert "A break of 1 case (2%) is blocked" in with_rechecks
    assert "got pass: 12 of 12" in with_rechecks


def test_it_needs_two_runs(tmp_path):
    assert calibrate(tmp_path, runs(1)).code == 1
