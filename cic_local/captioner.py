"""The Python API: load the models once, then caption any number of images."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from PIL.Image import Image

from cic_local.backends.hardware import choose_profile
from cic_local.config import validate
from cic_local.engine import Engine, Photo
from cic_local.errors import ImageError
from cic_local.hints import Hint
from cic_local.images import load_image
from cic_local.options import Options
from cic_local.records import Method, Record

Source = str | os.PathLike[str] | Image


class Captioner:
    """Captions images with one profile's models, which load at the first image. It never uses the network.

    The arguments are those of `cic caption`. Bad ones, and a missing model, raise `CicError` at once.
    """

    def __init__(
        self,
        profile: str | os.PathLike[str] | None = None,
        *,
        method: Method = "grounded",
        threshold: float | Literal["cautious", "balanced", "bold"] = "balanced",
        style: Literal["caption", "alt"] = "caption",
        gender_neutral: bool = False,
        seed: int = 0,
        weights: str | os.PathLike[str] | None = None,
    ) -> None:
        given = {
            "method": method,
            "threshold": threshold,
            "style": style,
            "gender_neutral": gender_neutral,
            "seed": seed,
        }
        options = validate(Options, given, "Captioner")
        self._engine = Engine(choose_profile(profile), options, Path(weights) if weights else None)
        self._engine.check()

    def caption(self, image: Source, *, hint: Hint | None = None) -> Record:
        """One image's record. An unreadable image gives a record with `error` set."""
        return next(self.caption_many([image], hints=[hint]))

    def caption_many(self, images: Iterable[Source], *, hints: Iterable[Hint | None] | None = None) -> Iterator[Record]:
        """The images' records, in order, computed a batch at a time. `hints`, if given, has one item for each image."""
        if isinstance(images, str | os.PathLike):
            raise TypeError("caption_many takes several images: use caption for one")
        pairs = ((image, None) for image in images) if hints is None else zip(images, hints, strict=True)
        while chunk := list(islice(pairs, self._engine.batch_size)):
            yield from self._engine.caption([_photo(image, hint or Hint()) for image, hint in chunk])


def _photo(source: Source, hint: Hint) -> Photo:
    name = str(getattr(source, "filename", "")) if isinstance(source, Image) else os.fspath(source)
    try:
        return Photo(name, load_image(source if isinstance(source, Image) else Path(source)), hint)
    except ImageError as error:
        return Photo(name, error, hint)
    except OSError as error:  # Pillow decodes an opened image only when its pixels are needed.
        return Photo(name, ImageError(str(error)), hint)
