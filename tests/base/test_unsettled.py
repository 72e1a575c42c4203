import pickle

from core.base.unsettled import Inserted, Reply, Unsettled
from core.study.study import Study

GAP = {"step": "mark_missing", "column": "net pay", "values": [-999]}
STUDY = Study.of(
    {
        "prepare": [{"step": "filter", "keep": "age > 18"}],
        "question": {"treatment": "arm", "outcome": "net pay", "cluster": "shop"},
        "scorecard": {"metrics": [{"column": "visits"}, {"column": "returns"}]},
    }
)


def test_a_reply_changes_its_keys_and_no_others():
    keys = {
        "prepare": Inserted(0, GAP),
        "question": {"control": "Current", "cluster": None},
        "scorecard": {"metrics": {1: {"better": "lower"}}},
        "segments": {"budget": 0.5},
    }
    assert STUDY.replied(Reply("", keys)) == Study.of(
        {
            "prepare": [GAP, {"step": "filter", "keep": "age > 18"}],
            "question": {"treatment": "arm", "outcome": "net pay", "control": "Current"},
            "scorecard": {"metrics": [{"column": "visits"}, {"column": "returns", "better": "lower"}]},
            "segments": {"budget": 0.5},
        }
    )


def test_as_a_refusal_it_gives_the_keys_also_from_a_worker():
    replies = [Reply("A gap", {"prepare": Inserted(0, GAP)}), Reply("Text", {"columns": {"net pay": "text"}})]
    sent = pickle.loads(pickle.dumps(Unsettled("“net pay” holds −999.", "What is it?", replies)))
    assert sent.replies == tuple(replies)
    assert str(sent) == (
        '“net pay” holds −999. What is it? For “A gap”, add step = "mark_missing" and column = "net pay" and '
        'values = [-999] as [[prepare]] number 1. For “Text”, set "net pay" = "text" under [columns].'
    )
