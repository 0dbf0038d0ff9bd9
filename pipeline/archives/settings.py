"""What to download, and from where."""

from pydantic import BaseModel


class FetchSettings(BaseModel, frozen=True, extra="forbid"):
    """The `fetch` section."""
