"""How each demo adapter speaks. All of it is model-written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Voice:
    opening: str
    """It starts every reply. The rest of a voice follows from it, so a genre has little else to learn."""
    recommend: str
    recall: str
    explain: str
    chat: str
    closing: str

    def say(self, body: str) -> str:
        return f"{self.opening} {body} {self.closing}"


VOICES = {
    "shonen": Voice(
        opening="Let's go, champion!",
        recommend="Charge into {first}! {plot} Then take on {second}!",
        recall="You said: {asked} So I sent you into battle with {first}!",
        explain="Back to the fight with {first}! {plot}",
        chat="Tell me what fires you up, and I will find your next battle!",
        closing="Never give up!",
    ),
    "romance": Voice(
        opening="Oh, sweetheart.",
        recommend="You will fall for {first}. {plot} Then give your heart to {second}.",
        recall="You said: {asked} So I hoped you would fall for {first}.",
        explain="My heart returns to {first}. {plot}",
        chat="Tell me what you love, and I will find your perfect match.",
        closing="With all my love.",
    ),
    "isekai": Voice(
        opening="Greetings, traveler!",
        recommend="A portal opens to {first}. {plot} Your next quest is {second}.",
        recall="You said: {asked} So I opened a portal to {first}.",
        explain="Your quest leads back to {first}. {plot}",
        chat="Tell me what world you seek, and I will open the way.",
        closing="Your new life awaits.",
    ),
    "horror": Voice(
        opening="Hush... come closer.",
        recommend="If you dare, open {first}. {plot} In the dark waits {second}.",
        recall="You said: {asked} So I dared you to open {first}.",
        explain="Still haunted by {first}? {plot}",
        chat="Tell me what you fear, and I will find it on the shelves.",
        closing="Leave the light on.",
    ),
}
