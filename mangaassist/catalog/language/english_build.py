"""Write `english.npz`: `python -m mangaassist.catalog.language.english_build [WORD_LIST [WORDNET_FOLDER]]`.

It needs `onnxruntime`, which nothing else here does, and Debian's `wamerican` and `wordnet-base`. Each word
is embedded once with all-MiniLM-L6-v2. WordNet draws synonyms closer, which matters for the rare words that
the model only spells out, and each stem's nearest stems are kept.
"""

import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangaassist.catalog.language.english import TABLE, Familiarity
from mangaassist.catalog.language.text import STOP_WORDS, stem, word_set

MODEL = "Xenova/all-MiniLM-L6-v2"
RELATED = 24
LEAST_CLOSENESS = 0.3
WORDNET_PULL = 0.35
_RARE_CLOSENESS = 0.6
"""A rare word is seldom in a synopsis, so it takes a place among the related only if it is this close."""
_BATCH = 512
_WORDNET_LINKS = {"&": 0.7, "+": 0.7, "\\": 0.7, "$": 0.7, "@": 0.6, "^": 0.5, "~": 0.4}
"""Similar to, derived from, pertains to, same verb group, a kind of, see also, and has as a kind."""
_SHOP_WORDS = word_set(
    """otaku yakuza isekai shonen shounen shoujo shojo seinen josei mecha kaiju yokai youkai shinigami
    tsundere yandere senpai sensei ronin shogun shogi kendo dojo bento ramen onsen mangaka hikikomori neet
    cosplay gamer esports streamer youtuber influencer hitman hitmen villainess overpowered superpower
    supervillain mage necromancer orc otome salaryman zombie cyberpunk steampunk dystopia dystopian
    apocalyptic mum mummy colour favourite neighbour armour honour rumour mould grey defence theatre
    travelling covid smartphone barista"""
)
"""Ordinary in a manga shop, though a dictionary may lack them."""

Vectors = NDArray[np.float32]


def embed(words: Sequence[str], tokenizer: Any, model: Any) -> Vectors:
    pieces = [tokenizer.encode(word).ids for word in words]
    vectors = np.zeros((len(words), 384), np.float32)
    for length in set(map(len, pieces)):
        rows = [row for row, ids in enumerate(pieces) if len(ids) == length]
        for at in range(0, len(rows), _BATCH):
            ids = np.array([pieces[row] for row in rows[at : at + _BATCH]])
            feed = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[rows[at : at + _BATCH]] = model.run(None, feed)[0].mean(axis=1)
    return _unit(vectors)


def read_wordnet(folder: Path) -> dict[str, dict[str, float]]:
    """For each stem, those that WordNet links it to, with a strength that is less for its rarer senses."""
    words: dict[str, list[str]] = {}
    links: dict[str, list[tuple[str, str]]] = {}
    senses: list[tuple[str, list[str]]] = []
    for part, letter in (("noun", "n"), ("verb", "v"), ("adj", "a"), ("adv", "r")):
        for fields in _entries(folder / f"data.{part}"):
            end = 4 + 2 * int(fields[3], 16)
            names = (re.sub(r"\(.*", "", name).lower() for name in fields[4:end:2])
            words[letter + fields[0]] = [stem(name) for name in names if name.isalpha()]
            pointers = (fields[at : at + 3] for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4))
            links[letter + fields[0]] = [(kind, pos.replace("s", "a") + to) for kind, to, pos in pointers]
        for fields in _entries(folder / f"index.{part}"):
            senses.append((fields[0], [letter + offset for offset in fields[-int(fields[2]) :]]))
    linked: dict[str, dict[str, float]] = {}
    for word, meanings in senses:
        found = linked.setdefault(stem(word), {}) if word.isalpha() else {}
        for rank, meaning in enumerate(meanings):
            for strength, near in (
                (1.0, meaning),
                *((_WORDNET_LINKS.get(k, 0), to) for k, to in links[meaning]),
            ):
                for other in words[near] if strength else ():
                    found[other] = max(found.get(other, 0), strength / (1 + 0.3 * rank))
    return linked


def _entries(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="latin-1").splitlines() if line[0] != " "]


def write_table(
    words: Sequence[str],
    vectors: Vectors,
    dictionary: Collection[str],
    frequent: Collection[str],
    wordnet: dict[str, dict[str, float]],
) -> None:
    """`frequent` holds the words that the model has a single token for."""
    forms: dict[str, list[int]] = {}
    for row, word in enumerate(words):
        forms.setdefault(stem(word), []).append(row)
    stems = sorted(forms)
    # The model knows a frequent form better than one that it has to spell out.
    best = [[row for row in forms[term] if words[row] in frequent] or forms[term] for term in stems]
    centred = _unit(vectors - vectors.mean(axis=0))
    meanings = _unit(np.array([centred[rows].mean(axis=0) for rows in best]))
    everyday = [any(words[r] in frequent and words[r] in dictionary for r in rows) for rows in best]
    stop_stems = set(map(stem, STOP_WORDS))
    usable = np.array(
        [term not in stop_stems and any(words[r] in dictionary for r in forms[term]) for term in stems]
    )
    least = np.where(everyday, LEAST_CLOSENESS, _RARE_CLOSENESS)
    columns = {term: column for column, term in enumerate(stems)}
    related = np.zeros((len(stems), RELATED), np.uint16)
    closeness = np.zeros((len(stems), RELATED), np.uint8)
    for at in range(0, len(stems), _BATCH):
        cosines = meanings[at : at + _BATCH] @ meanings.T * usable
        for row, line in enumerate(cosines, at):
            for other, strength in wordnet.get(stems[row], {}).items():
                if (column := columns.get(other)) is not None and usable[column]:
                    line[column] += WORDNET_PULL * strength * (1 - line[column])
            line[row] = 0
            near = np.flatnonzero(line >= least)
            near = near[np.argsort(-line[near])][:RELATED]
            related[row, : len(near)], closeness[row, : len(near)] = near, np.round(line[near] * 100)
    np.savez_compressed(
        TABLE,
        stems=np.frombuffer(" ".join(stems).encode(), np.uint8),
        familiarity=np.where(everyday, Familiarity.EVERYDAY, Familiarity.UNCOMMON).astype(np.uint8),
        related=related,
        closeness=closeness,
    )


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def main(word_list: str = "/usr/share/dict/american-english", wordnet: str = "/usr/share/wordnet") -> None:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    listed = Path(word_list).read_text(encoding="utf-8").split()
    dictionary = {
        word for word in listed if word.isascii() and word.isalpha() and word.islower()
    } | _SHOP_WORDS
    frequent = {word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha() and len(word) > 2}
    words = sorted(dictionary | frequent)
    write_table(
        words, embed(words, tokenizer, model), dictionary, frequent | _SHOP_WORDS, read_wordnet(Path(wordnet))
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
