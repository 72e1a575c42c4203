"""A search in sentences, for the command line."""

from core.discover.compare import differences, votes
from core.present.discover import chances, conversation, under_graphs, words
from core.study.analysis import Analysis
from core.study.assumed_graph import graph_of
from core.study.steps.discover import averaged, compared_in, effects, open_in, options_of, own_graph


def summary(analysis: Analysis) -> list[str]:
    study, results = analysis.study, compared_in(analysis)
    found = results[0]
    sentences = [
        f"{words.headline(found)} {words.trust_sentence(found)}",
        f"Method: {words.title_of(found.method)}, on {found.rows:,} rows.",
        *(
            ": ".join(filter(None, [words.edge_words(edge), words.strength_words(found, edge).lower()]))
            for edge in found.edges
        ),
        *map(words.lagged_words, found.lagged),
    ]
    left = open_in(study, found)
    sentences += conversation.account(study)
    sentences += filter(None, [conversation.open_sentence(study, found, left), conversation.experiment_sentence(left)])
    if left.ask:
        sentences.append(f"{conversation.question(left.ask)} {conversation.HOW_TO_ANSWER}")
    if graph := graph_of(study):
        sentences.append(words.differences_sentence(differences(found, graph)))
    sentences += filter(None, [conversation.conflicts_sentence(study, found)])
    if len(results) > 1:
        sentences.append(words.agreement_sentence(results, votes(results)))
    if options_of(study).effects:
        under = analysis.get(effects)
        sentences += chances.average_sentences(study, analysis.get(averaged)) if found.sampled else []
        sentences.append(under_graphs.range_sentence(study, under, words.ALIKE))
        unseen = words.unseen_sentence(found, study.asked, own_graph(study))
        stakes = conversation.stakes_sentence(study, found, left.ask, under)
        sentences += filter(None, [unseen, conversation.testing_sentence(study), stakes])
    return sentences
