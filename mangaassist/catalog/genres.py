"""One spelling for each genre, whatever a store or a shopper calls it."""

import re
from functools import lru_cache

from mangaassist.catalog.folding import folded

_SAME = {
    "shonen": "shounen shonens 少年 少年漫画 少年マンガ",
    "shojo": "shoujo 少女 少女漫画 少女マンガ",
    "seinen": "青年 青年漫画 青年マンガ",
    "josei": "女性 女性漫画 女性マンガ レディース",
    "kids": "kodomo children childrens 子供向け 児童",
    "romance": "romances romantic 恋愛 ロマンス ラブストーリー",
    "comedy": "comedies humor humour コメディ コメディー",
    "horror": "ホラー",
    "isekai": "異世界",
    "action": "アクション",
    "adventure": "adventures 冒険 アドベンチャー",
    "fantasy": "fantasies ファンタジー",
    "drama": "dramas ドラマ ヒューマンドラマ",
    "mystery": "mysteries ミステリー ミステリ 推理",
    "sci-fi": "scifi sf sciencefiction エスエフ",
    "sports": "sport スポーツ",
    "school": "schoollife 学園 学校",
    "slice-of-life": "日常 日常系",
    "supernatural": "paranormal 超常 オカルト",
    "psychological": "心理 サイコ",
    "suspense": "thriller thrillers サスペンス スリラー",
    "historical": "history 歴史 時代劇",
    "martial-arts": "martialart 格闘 武術",
    "mecha": "メカ ロボット",
    "music": "音楽",
    "gourmet": "cooking food グルメ 料理",
    "boys-love": "bl shounenai shonenai ボーイズラブ",
    "girls-love": "gl yuri shoujoai shojoai 百合 ガールズラブ",
    "magical-girl": "magicalgirls mahoushoujo mahoshojo 魔法少女",
    "reincarnation": "転生",
    "villainess": "悪役令嬢",
    "iyashikei": "癒し系 癒やし系",
    "super-power": "superpowers 超能力",
    "vampire": "vampires 吸血鬼",
    "military": "軍事 ミリタリー",
    "survival": "サバイバル",
    "harem": "ハーレム",
    "time-travel": "タイムトラベル タイムリープ",
    "samurai": "侍",
    "detective": "detectives 探偵",
    "space": "宇宙",
    "medical": "医療",
    "gore": "グロ",
}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("['’]", "", folded(name)))


SPELLINGS = {"".join(_words(other)): key for key, others in _SAME.items() for other in (key, *others.split())}
"""The key of each known genre, by its spellings with spaces and punctuation left out."""


@lru_cache(maxsize=4096)
def genre_key(name: str) -> str:
    """`Shounen`, `shōnen` and `少年` all give `shonen`; `Slice of Life` gives `slice-of-life`."""
    words = _words(name)
    return SPELLINGS.get("".join(words), "-".join(words))
