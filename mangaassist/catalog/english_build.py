"""Write `english.npz`: `python -m mangaassist.catalog.english_build [WORD_LIST]`.

It needs `onnxruntime`, which nothing else here does, and a word list such as Debian's `wamerican`. Each
word is embedded once with all-MiniLM-L6-v2, and only each stem's nearest stems are kept.
"""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangaassist.catalog.english import TABLE, Familiarity
from mangaassist.catalog.text import STOP_WORDS, stem, word_set

MODEL = "Xenova/all-MiniLM-L6-v2"
RELATED = 28
LEAST_CLOSENESS = 0.3
_BATCH = 512
_SHOP_WORDS = word_set(
    """otaku yakuza isekai shonen shounen shoujo shojo seinen josei mecha kaiju yokai youkai shinigami tsundere
    yandere senpai sensei ronin shogun shogi kendo dojo bento ramen onsen mangaka hikikomori neet cosplay gamer
    esports streamer youtuber influencer hitman hitmen villainess overpowered superpower supervillain mage
    necromancer orc otome salaryman zombie cyberpunk steampunk dystopia dystopian apocalyptic mum mummy colour
    favourite neighbour armour honour rumour mould grey defence theatre travelling covid smartphone barista"""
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


def write_table(
    words: Sequence[str], vectors: Vectors, dictionary: Collection[str], frequent: Collection[str]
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
    related = np.zeros((len(stems), RELATED), np.uint16)
    closeness = np.zeros((len(stems), RELATED), np.uint8)
    for at in range(0, len(stems), _BATCH):
        cosines = meanings[at : at + _BATCH] @ meanings.T * usable
        for row, line in enumerate(cosines, at):
            line[row] = 0
            near = np.flatnonzero(line >= LEAST_CLOSENESS)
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


def main(word_list: str = "/usr/share/dict/american-english") -> None:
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
    write_table(words, embed(words, tokenizer, model), dictionary, frequent | _SHOP_WORDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
