"""Tell which of a file's columns holds which field."""

import re
from collections.abc import Mapping, Sequence

from mangaassist.catalog.folding import folded
from mangaassist.errors import InputError

# Each field's usual headings, in tiers: an earlier tier wins, and two columns of one tier are ambiguous.
_HEADINGS = {
    "id": (
        "id",
        "itemid productid mangaid titleid seriesid bookid identifier 商品id 作品id",
        "sku productcode itemcode itemnumber itemno 商品コード 商品番号 品番",
        "malid uid uuid",
        "handle slug code",
        "isbn13",
        "isbn asin ean jan",
    ),
    "title": (
        "title name タイトル 作品名 商品名 書名 題名",
        "productname producttitle itemname itemtitle mangatitle manganame booktitle bookname maintitle "
        "titre titel titulo titolo",
        "seriestitle seriesname series",
        "titleromaji romajititle romaji",
        "englishtitle titleenglish titleen englishname",
        "manga product book",
    ),
    "synopsis": (
        "synopsis description あらすじ",
        "summary plot productdescription longdescription bodyhtml descriptionhtml synopsishtml plotsummary "
        "説明 商品説明 内容紹介 概要 sinopsis beschreibung descripcion",
        "desc blurb overview about story body shortdescription",
    ),
    "genres": (
        "genres genre genrelist genrenames tags tag categories category themes theme demographics "
        "demographic subjects ジャンル カテゴリ カテゴリー タグ generos genero",
    ),
    "alternative_titles": (
        "alternativetitles alternativetitle alternatetitles alternatetitle alttitles alttitle altnames "
        "alternativenames othertitles othernames synonyms titlesynonyms aliases alias aka englishtitle "
        "titleenglish titleen englishname japanesetitle titlejapanese titleja titlejp japanesename "
        "originaltitle nativetitle titlenative titleromaji romajititle romaji 別名 別題 原題 英題 よみ",
    ),
    "author": (
        "author authors 著者 作者 著者名",
        "authorname creator creators mangaka writer auteur autor",
        "artist",
    ),
    "popularity": (
        "popularity 人気 人気度",
        "popularityscore sales unitssold copiessold 売上",
        "members readers",
        "favorites favourites",
        "views",
    ),
    "rank": ("rank ranking popularityrank salesrank 順位 ランキング",),
    "score": ("score", "averagescore meanscore averagerating avgrating userrating stars 評価", "rating"),
    "age_rating": (
        "agerating contentrating maturityrating 年齢制限 対象年齢",
        "age minage minimumage agelimit agerestriction agegroup maturity rated",
        "rating",
    ),
    "adult": ("adult isadult adultonly adultsonly adultcontent nsfw explicit mature r18 成人向け",),
    "availability": (
        "availability available isavailable instock stockstatus 在庫状況",
        "stock 在庫 在庫数 inventory quantity qty stockquantity stocklevel inventoryquantity "
        "variantinventoryqty",
    ),
    "url": ("url", "link producturl productlink pageurl permalink リンク"),
    "image": (
        "image imageurl 画像 画像url",
        "cover coverurl coverimage coverimageurl imagesrc imagelink images img imgurl picture mainpicture",
        "thumbnail thumbnailurl",
    ),
}
_TIERS = {field: [set(tier.split()) for tier in tiers] for field, tiers in _HEADINGS.items()}
_KNOWN = {heading for tiers in _TIERS.values() for tier in tiers for heading in tier}
_MERGED = ("genres", "alternative_titles")
_ESSENTIAL = ("id", "title", "synopsis")
FIELDS = tuple(_HEADINGS)

Columns = dict[str, list[int]]
"""The positions of each field's columns."""


def parse_mapping(pairs: Sequence[str]) -> dict[str, str]:
    """`--map FIELD=COLUMN` options, by field. An empty column turns the field off."""
    fields = {_key(name): name for name in FIELDS} | {"description": "synopsis", "genre": "genres"}
    mapping = {}
    # A comma starts another pair only if `=` follows, since headings can hold commas.
    for pair in (part for listed in pairs for part in re.split(r",(?=[^,=]+=)", listed)):
        left, equals, right = (part.strip() for part in pair.partition("="))
        if _key(left) not in fields:
            left, right = right, left
        if not equals or _key(left) not in fields:
            raise InputError(f"--map {pair}: write FIELD=COLUMN, where FIELD is one of {', '.join(FIELDS)}.")
        mapping[fields[_key(left)]] = right
    return mapping


def header_score(cells: Sequence[object], mapping: Mapping[str, str]) -> int:
    """How many of a row's cells are known headings."""
    chosen = {_key(column) for column in mapping.values() if column}
    return sum(_heading(cell) in _KNOWN or _key(cell) in chosen for cell in cells)


def match_columns(header: Sequence[str], mapping: Mapping[str, str]) -> Columns:
    columns = {field: [_find(header, field, column)] for field, column in mapping.items() if column}
    taken = {position for positions in columns.values() for position in positions}
    headings = {at: _heading(name) for at, name in enumerate(header) if at not in taken}
    for field, tiers in _TIERS.items():
        if field in mapping:
            continue
        matches = ([at for at, heading in headings.items() if heading in tier] for tier in tiers)
        found = [at for at in next(filter(None, matches), []) if at not in columns.get("title", ())]
        if len(found) > 1 and field not in _MERGED:
            if field in _ESSENTIAL or len({headings[at] for at in found}) == 1:
                raise InputError(_ambiguous(field, header, found))
            found = found[:1]
        if found:
            columns[field] = found
    if "title" not in columns:
        raise InputError(
            f"No column holds the title. The columns seem to be {_listed(header)}. "
            "Name it with --map title=COLUMN, or add a header row."
        )
    return columns


def _ambiguous(field: str, header: Sequence[str], found: Sequence[int]) -> str:
    names = " and ".join(f"{header[at]!r} (column {at + 1})" for at in found)
    return (
        f"The file is ambiguous: {names} could each be the {field}. Choose with --map {field}={found[0] + 1}."
    )


def _find(header: Sequence[str], field: str, column: str) -> int:
    found = [at for at, name in enumerate(header) if name == column] or [
        at for at, name in enumerate(header) if _key(name) == _key(column)
    ]
    if len(found) > 1:
        raise InputError(_ambiguous(field, header, found))
    if found:
        return found[0]
    if column.isdecimal() and 1 <= int(column) <= len(header):
        return int(column) - 1
    raise InputError(f"--map {field}={column}: there is no such column. The columns are {_listed(header)}.")


def _listed(header: Sequence[str]) -> str:
    return ", ".join(repr(name[:30]) for name in header[:30] if name)


def _heading(cell: object) -> str:
    """`Genre 2`, `Author(s)` and `Score (out of 10)` are the headings `genre`, `authors` and `score`."""
    name = str(cell)[:100]
    forms = (_key(name), _key(re.sub(r"[(\[].*", "", name)), _key(name).rstrip("0123456789"))
    return next((form for form in forms if form in _KNOWN), "")


def _key(cell: object) -> str:
    return re.sub(r"[\W_]", "", folded(str(cell)[:100]))
