"""Text in any script, drawn into a picture. OpenCV's own fonts hold only ASCII."""

from functools import lru_cache

import numpy as np

from lipvox.media.chunks import Pixels

Colour = tuple[int, int, int]


def write(bgr: Pixels, text: str, left: int, top: int, size: int, colour: Colour) -> int:
    """Draw as much of `text` as fits. Returns the column at which it ends."""
    ink = _ink(text, size)
    area = bgr[top : top + ink.shape[0], left : left + ink.shape[1]]
    share = ink[: area.shape[0], : area.shape[1], None]
    area[:] = area + share * (np.array(colour, np.float32) - area)
    return left + ink.shape[1]


@lru_cache(maxsize=512)
def _ink(text: str, size: int) -> np.ndarray:
    from PIL import Image, ImageDraw, ImageFont  # an extra

    font = ImageFont.truetype(font_file(text), size)
    image = Image.new("L", (round(font.getlength(text)) + 1, size * 3 // 2))
    ImageDraw.Draw(image).text((0, size), text, fill=255, font=font, anchor="ls")
    return np.asarray(image, np.float32) / 255


def font_file(text: str) -> str:
    """The font that comes with matplotlib, or else an installed one that has all the letters."""
    from matplotlib import font_manager  # an extra

    usual = str(font_manager.findfont("DejaVu Sans"))
    letters = {ord(letter) for letter in text if not letter.isascii()}
    fonts = font_manager.fontManager.ttflist  # Last Resort claims every letter, and draws a box for it
    for path in (usual, *sorted({font.fname for font in fonts if "Last Resort" not in font.name})):
        if all(map(font_manager.get_font(path).get_char_index, letters)):
            return path
    return usual
