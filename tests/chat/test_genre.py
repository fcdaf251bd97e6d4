import pytest

from mangaassist.catalog.title import Title
from mangaassist.chat.genre import GenreChooser
from mangaassist.config.adapters import DEFAULT_GENRES, GenreConfig

CHOOSER = GenreChooser({**DEFAULT_GENRES, "slice-of-life": GenreConfig()})


def choose(message="hello", titles=(), preferences=(), held=None, without=()):
    found = [Title(str(n), "T", tuple(genres.split())) for n, genres in enumerate(titles)]
    return CHOOSER.choose(message, found, preferences, held, lambda genre: genre not in without)


def test_the_top_preference_that_has_an_adapter_wins():
    assert (
        choose("a scary ghost story", preferences=["Comedy", "Shōnen", "romance"], held="horror") == "shonen"
    )
    assert choose(preferences=["shounen", "romance"], without=["shonen"]) == "romance"


@pytest.mark.parametrize(
    ("message", "genre"),
    [
        ("Something SCARY please", "horror"),
        ("any good shōnen?", "shonen"),
        ("I like ghosts", "horror"),
        ("異世界ものが読みたい", "isekai"),
        ("a calm slice of life", "slice-of-life"),
        ("no romance, just battles", "shonen"),
        ("I don't want horror but romance", "romance"),
        ("ホラー以外で", None),
        ("the arrival of spring", None),
        ("hello", None),
    ],
)
def test_the_message_names_the_genre(message, genre):
    assert choose(message) == genre


def test_the_titles_name_the_genre_unless_the_message_denies_it():
    assert choose(titles=["Action Horror", "Horror", "Action Horror"]) == "horror"
    assert choose(titles=["Comedy", "Drama", "Action"]) is None
    assert choose("nothing scary", titles=["Horror", "Horror", "Horror"]) is None


def test_an_inferred_genre_holds_until_the_topic_clearly_changes():
    assert choose("thanks!", held="horror") == "horror"
    assert choose(titles=["Romance", "Romance", "Horror"], held="horror") == "horror"
    assert choose(titles=["Romance", "Romance", "Romance"], held="horror") == "romance"
    assert choose("now a love story", held="horror") == "romance"
