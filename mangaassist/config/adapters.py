"""Sections that list the genre adapters and steer their rollout."""

from pydantic import Field

from mangaassist.config.section import Section


class GenreConfig(Section):
    catalog_genres: tuple[str, ...] = ()
    """Catalog genres whose titles point to this adapter."""
    keywords: tuple[str, ...] = ()
    """Words in a message that point to this adapter."""


DEFAULT_GENRES = {
    "shonen": GenreConfig(
        catalog_genres=("Shonen", "Action", "Martial Arts", "Sports"),
        keywords=("battle", "tournament", "fight", "rival", "少年", "バトル"),
    ),
    "romance": GenreConfig(
        catalog_genres=("Romance", "Shojo", "Josei"),
        keywords=("romantic", "love story", "romcom", "恋愛", "ラブコメ"),
    ),
    "isekai": GenreConfig(
        catalog_genres=("Isekai", "Reincarnation", "Villainess"),
        keywords=("another world", "reincarnated", "summoned", "異世界", "転生"),
    ),
    "horror": GenreConfig(
        catalog_genres=("Horror", "Gore", "Suspense"),
        keywords=("scary", "creepy", "haunted", "ghost", "ホラー", "怖い"),
    ),
}


class RolloutConfig(Section):
    steps: tuple[int, ...] = (5, 25, 50, 100)
    """The canary's share of shoppers at each step, in percent."""
    step_seconds: int = Field(300, ge=1)
    """How long each step lasts."""
