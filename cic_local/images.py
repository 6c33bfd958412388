"""Reading an image as a viewer shows it."""

from __future__ import annotations

from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from cic_local.errors import ImageError


def load_image(source: Path | Image.Image) -> Image.Image:
    if isinstance(source, Image.Image):
        return ImageOps.exif_transpose(source).convert("RGB")
    try:
        with Image.open(source) as image:
            return load_image(image)
    except UnidentifiedImageError:
        raise ImageError("not an image in a known format") from None
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ImageError(getattr(error, "strerror", None) or str(error)) from None
