"""The baseline search as a command calls it, with no runner."""

from eval_compare import load
from eval_compare.action.baseline import BaselineSearch
from eval_compare.action.downloads import Downloads
from eval_compare.github.client import Client
from eval_compare.github.commits import Commits
from eval_compare.settings import Settings
from tests.action.conftest import BAD, GOOD, downloads
from tests.fake_github import TOKEN


def connect(github):
    return Client(github.api_url, None, "org/shop", TOKEN)


def search_of(client, folder):
    store = Downloads(client, folder)
    return BaselineSearch(client, Commits(client), store, branch="main", artifact="eval-results")


def test_a_folder_that_lasts_is_a_cache(github, tmp_path):
    shas = [github.land(GOOD).run.sha for _ in range(4)]
    (tmp_path / "mine.jsonl").write_text(BAD)
    for _ in range(2):
        with connect(github) as client:
            search = search_of(client, tmp_path)
            found = search.find(shas[2], load(tmp_path / "mine.jsonl"), Settings())
        assert [upload.commit.sha for upload in found.uploads] == shas[2::-1]
        assert (found.baseline.size, len(found.history), downloads(github)) == (20, 2, 3)


def test_a_branchs_last_runs_come_newest_first_with_their_commits(github, tmp_path):
    shas = [github.land(GOOD).run.sha for _ in range(130)]
    with connect(github) as client:
        search = search_of(client, tmp_path)
        uploads = search.recent("main", 110)
        sizes = {search.load(upload, Settings()).size for upload in uploads[:3]}
    assert [upload.commit.sha for upload in uploads] == shas[:19:-1]
    assert sizes == {20}
