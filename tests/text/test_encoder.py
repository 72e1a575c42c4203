"""With the real encoder."""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.reviews import EFFECT, confounded, reviews
from core.base import extra
from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from core.estimate.effect import find
from core.study.replay import as_object, replay
from core.study.steps.data import table
from core.study.steps.sample import sample
from core.text import download
from core.text.caveats import caveats
from core.text.encoder import MOST_TEXTS, meanings_of
from tests.support import analyse, run

pytestmark = pytest.mark.skipif(not extra.installed(), reason="needs the deep extra")

ASKED = {"treatment": "voucher", "outcome": "spend", "confounders": ["review", "visits"]}
ENCODE = {"encode": ["review"]}
ANGER = {"step": "closeness", "name": "anger", "column": "review", "like": ["I am angry", "I am unhappy"]}


def read(*texts, work=None):
    return meanings_of(pd.Series(texts, dtype="str", name="note"), work or Work())


def vouchers(rows, seed=0):
    written = reviews(rows, seed)
    return confounded(written["review"], written["food"], seed)


def test_similarities_are_those_in_the_quickstart_of_sentence_transformers():
    vectors = read("The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium.").vectors
    assert (vectors @ vectors.T)[np.triu_indices(3, 1)] == pytest.approx([0.6660, 0.1046, 0.1411], abs=1e-4)


def test_a_meaning_does_not_depend_on_its_company_or_the_threads():
    texts = reviews(60, 0)["review"].tolist()
    together = read("ok", *texts, "word " * 600, work=Work(threads=2)).vectors
    assert read(texts[7]).vectors[0] == pytest.approx(together[8], abs=1e-6)
    assert read(*texts[::-1]).vectors[::-1] == pytest.approx(together[1:-1], abs=1e-6)


def test_the_end_of_a_long_text_counts_as_much_as_its_start():
    filler, bread = "The train left the station on time. " * 70, "We baked bread with flour and yeast. " * 30
    found = read(filler, filler + bread, bread + filler, "baking bread")
    nowhere, last, first = found.vectors[:3] @ found.vectors[3]
    assert last > nowhere + 0.1
    assert last == pytest.approx(first, abs=0.08)
    assert found.long.tolist() == [True, True, True, False]


def test_duplicates_are_read_once_and_other_languages_are_named():
    english = ["My kubernetes ingress keeps crashing after the upgrade", "Great value, fast shipping, would buy again"]
    others = [
        "Das Paket ist leider beschädigt angekommen und niemand antwortet",
        "Le colis est arrivé cassé et personne ne répond à mes messages",
        "Посылка пришла сломанной",
        "包裹到的时候已经坏了",
    ]
    column = pd.Series([*english, *others, *english, None, "", "?"], dtype="str", name="note")
    found = meanings_of(column, Work())
    assert found.foreign.tolist() == [False] * 2 + [True] * 4 + [False] * 2
    assert found.positions(column).tolist() == [0, 1, 2, 3, 4, 5, 0, 1, -1, 6, 7]
    assert np.isfinite(found.vectors).all()
    (notice,) = caveats(column, found)
    assert notice.serious and notice.text.startswith("40% of the texts in “note” do not read as English")


def test_encoding_can_be_cancelled():
    def stop(done, doing):
        if 0 < done < 1 and not doing:
            raise Cancelled

    with pytest.raises(Cancelled):
        read(*reviews(50, 0)["review"], work=Work(stop))


def test_too_many_texts_are_refused_before_any_is_read():
    with pytest.raises(Refusal, match="holds too much"):
        read(*map(str, range(MOST_TEXTS + 1)))


def test_the_encoder_removes_confounding_by_words_that_hardly_repeat():
    written = reviews(300, 5)
    rows = analyse(confounded(written["review"], written["food"], 0), question=ASKED, text=ENCODE).get(sample)
    drawn = [confounded(written["review"], written["food"], seed) for seed in range(10)]
    studies = [
        rows.with_treatment(it["voucher"])
        .with_outcome(it["spend"].to_numpy())
        .with_covariates(it[["review", "visits"]])
        for it in drawn
    ]
    by_meaning = np.mean([find(it, "auto").interval.value for it in studies]) - EFFECT
    by_words = np.mean([find(replace(it, meanings={}), "auto").interval.value for it in studies]) - EFFECT
    assert abs(by_meaning) < 0.16 and by_words < -0.3


def test_checks_and_segments_work_with_gaps_and_nothing_is_encoded_twice(monkeypatch):
    calls = []
    monkeypatch.setattr("core.study.steps.data.meanings_of", lambda *given: calls.append(1) or meanings_of(*given))
    frame = vouchers(400)
    frame.loc[:19, "review"] = None
    first = analyse(frame, question=ASKED, text=ENCODE, checks={"run": ["overlap", "subset"]}, segments={})
    found = as_object(replay(first))
    assert found["rows"] == 400
    assert found["text"]["review"] | {"words": 0} == {
        "representation": "encoder",
        "empty": 20,
        "different": 380,
        "words": 0,
    }
    assert found["estimate"]["low"] < EFFECT < found["estimate"]["high"]
    assert found["checks"]["subset"]["status"] == "pass" and found["segments"]["p_value"] > 0.01
    question = {"treatment": "visits", "outcome": "spend", "confounders": ["review", "anger"]}
    replay(first.of(first.study.changed(question=question, prepare=[ANGER], checks=None, segments=None, seed=1)))
    assert calls == [1]


def test_a_mention_is_taken_out_before_the_text_is_encoded():
    rng, written = np.random.default_rng(6), reviews(700, 6)
    polite = rng.random(700) < 0.3 + 0.4 * written["food"]
    review = written["review"] + np.where(polite, " Thank you!", "")
    frame = pd.DataFrame({"review": review, "spend": polite - 2 * written["food"] + rng.normal(size=700)})
    step = {"step": "mentions", "name": "polite", "column": "review", "words": ["thank you"]}
    question = {"treatment": "polite", "outcome": "spend", "confounders": ["review"]}
    analysis = analyse(frame, prepare=[step], question=question, text=ENCODE)
    found, rows = as_object(replay(analysis)), analysis.get(sample)
    assert (rows.meanings["review"].positions(rows.covariates["review"]) >= 0).all()
    assert found["estimate"]["naive"] < found["estimate"]["low"] < 1 < found["estimate"]["high"]
    assert "overlap" not in [warning["code"] for warning in found["warnings"]]


def test_closeness_ranks_texts_by_meaning_and_is_called_model_labelled():
    written = reviews(200, 7)
    steps = [
        ANGER | {"unlike": ["I am pleased", "I am happy"]},
        {"step": "cut", "name": "angry", "column": "anger", "at": 0},
    ]
    analysis = analyse(written.assign(spend=range(200)), prepare=steps)
    made = analysis.get(table)
    assert made.frame["anger"].corr(written["upset"]) > 0.5
    assert "model-labelled" in made.notices_about(["angry"])[0].text
    question = {"treatment": "angry", "outcome": "spend", "confounders": ["review"]}
    with pytest.raises(Refusal, match="“angry” is made from “review”"):
        replay(analysis.of(analysis.study.changed(question=question)))


def test_an_operator_can_name_a_folder_whose_files_are_checked(tmp_path, monkeypatch):
    files = {name: download.encoder_file(name, Work()) for name in (download.TOKENIZER, download.NETWORK)}
    expected = read("hello").vectors
    monkeypatch.setenv(download.FOLDER, str(tmp_path))
    with pytest.raises(Refusal, match=r"tokenizer\.json” cannot be read"):
        read("hello")
    (tmp_path / "onnx").mkdir()
    for name, path in files.items():
        (tmp_path / name).symlink_to(path)
    assert (read("hello").vectors == expected).all()
    (tmp_path / download.NETWORK).unlink()
    (tmp_path / download.NETWORK).write_bytes(b"another network")
    with pytest.raises(Refusal, match="damaged"):
        read("hello")


DOWNLOAD = """
from core.base.refusal import Refusal
from core.base.work import Cancelled, Work
from core.text.download import TOKENIZER, encoder_file

def report(done, doing):
    print(done, doing)
    if done:
        raise Cancelled

try:
    encoder_file(TOKENIZER, Work(report))
except (Cancelled, Refusal) as error:
    print(type(error).__name__, error)
"""


def first_download(cache, **settings):
    """In a process of its own, as the hub's client reads its settings once."""
    kept = {name: value for name, value in os.environ.items() if name != download.FOLDER}
    environment = kept | {"HF_HUB_CACHE": str(cache), "HF_TOKEN": "not-for-sending", "NO_PROXY": "127.0.0.1"} | settings
    command = [sys.executable, "-c", DOWNLOAD]
    return subprocess.check_output(command, cwd=Path(__file__).parents[2], env=environment, encoding="utf-8")


@pytest.fixture
def hub():
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.headers)
            self.send_response(server.status)
            for name, value in {"ETag": '"1"', "X-Repo-Commit": download.REVISION, "Content-Length": 4}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"1234")

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.requests, server.url = 200, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_download_shows_progress_can_be_cancelled_and_tells_nothing_of_the_user(tmp_path, hub):
    told = first_download(tmp_path, HF_ENDPOINT=hub.url).splitlines()
    assert told == [
        "0.0 Downloading the sentence encoder (91 MB)",
        "1.0 Downloading the sentence encoder (91 MB)",
        "Cancelled ",
    ]
    assert not list(tmp_path.rglob("tokenizer.json"))
    assert hub.requests and not any("Authorization" in it or "jax" in it["User-Agent"] for it in hub.requests)


@pytest.mark.parametrize(("status", "offline"), [(200, "1"), (403, "0"), (404, "0")])
def test_an_encoder_that_cannot_be_had_is_refused_with_the_way_out(tmp_path, hub, status, offline):
    hub.status = status
    told = first_download(tmp_path, HF_ENDPOINT=hub.url, HF_HUB_OFFLINE=offline)
    assert told.startswith("Unavailable The sentence encoder") and download.FOLDER in told


def test_nothing_is_encoded_unasked_or_for_a_text_that_is_not_adjusted_for(monkeypatch):
    monkeypatch.setattr("core.study.steps.data.meanings_of", None)
    frame = vouchers(200)
    assert run(frame, question=ASKED)["text"]["review"]["representation"] == "words"
    assert "text" not in run(frame, question=ASKED | {"confounders": ["visits"]}, text=ENCODE)
    with pytest.raises(Refusal, match="“visits” is not read as text"):
        run(frame, question=ASKED, text={"encode": ["visits"]})
