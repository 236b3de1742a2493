"""How often the glossary gets its terms, on t5-small from English into German.

    python tests/benchmarks/glossary.py [--tuning] [--show]

The terms are fair renderings, most of which the model would not choose. The steering was tuned on every third
sentence that has one (--tuning), and is judged on 100 of the others.
"""

import argparse
from collections import Counter

import inputs

from real_models import INT8, LIBRARY, T5
from wordlathe_engine import Engine, finish
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel
from wordlathe_engine.translation.checks import check
from wordlathe_engine.translation.conventions import choose_direction, read_convention
from wordlathe_engine.translation.glossary import Glossary, Term
from wordlathe_engine.translation.translate import translate

TERMS = (
    "error:Störung name:Bezeichner value:Wert string:Zeichenkette method:Verfahren attribute:Merkmal "
    "statement:Anweisung object:Objekt dictionary:Verzeichnis sequence:Abfolge exception:Ausnahme "
    "argument:Parameter module:Baustein list:Aufstellung result:Resultat example:Musterfall key:Kennung "
    "friend:Gefährte house:Gebäude room:Gemach mother:Mama father:Papa carriage:Kutsche gown:Robe "
    "heroine:Hauptfigur morning:Vormittag book:Band pleasure:Genuss brother:Bruder partner:Tanzpartner"
)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each sentence that changed or failed")
    args = parser.parse_args()
    glossary = Glossary([Term(a, (b,)) for a, b in (each.split(":") for each in TERMS.split())], "en")
    found = [each for each in inputs.sentences(2000) if glossary.uses(each) and len(each) < 200]
    others = [each for at, each in enumerate(found) if at % 3]
    sentences = found[::3][::4][:40] if args.tuning else others[:: len(others) // 100][:100]
    with Engine(Library(LIBRARY)) as engine:
        loaded = finish(engine.load(T5, INT8 | {"intra_threads": 1}))
        direction = choose_direction(loaded, read_convention(loaded), "en", "de")
        plain, steered = (
            {
                sentence: each
                for batch in translate(*engine.ready(), sentences, "text", direction, {}, Cancel(), terms)
                for sentence, each in batch.translations.items()
            }
            for terms in (None, glossary)
        )

    def has_terms(sentence, results):
        """Letter for letter, which is stricter than the product's own check."""
        text = results[sentence].text.casefold()
        return all(use.term.renderings[0].casefold() in text for use in glossary.uses(sentence))

    right = [each for each in sentences if has_terms(each, plain)]
    wrong = [each for each in sentences if not has_terms(each, steered)]
    flagged = [
        each
        for each in wrong
        if any(flag.kind == "glossary" for flag in check(each, steered[each].text, "text", None, glossary))
    ]
    for each in sentences if args.show else ():
        if each in wrong or steered[each].text != plain[each].text:
            print(f"{each}\n  {plain[each].text}\n  {steered[each].text} [{steered[each].method}]")
    print(
        f"{len(sentences)} sentences. With every term: {len(right)} unsteered, "
        f"{len(sentences) - len(wrong)} steered (target 90%). Of the rest, flagged: {len(flagged)}.\n"
        f"Right already and unchanged: {sum(steered[each].text == plain[each].text for each in right)}. "
        f"Methods: {dict(Counter(each.method for each in steered.values()))}"
    )


if __name__ == "__main__":
    main()
