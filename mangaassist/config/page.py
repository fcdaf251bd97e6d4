"""What the chat page may load and connect to, wherever it is served."""

from collections.abc import Sequence


def content_security_policy(connects_to: Sequence[str]) -> str:
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https:; "
        f"connect-src 'self' {' '.join(connects_to)}; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
