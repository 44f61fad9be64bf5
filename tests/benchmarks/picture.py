"""The accuracy benchmark as a picture: input, truth, best peer and Auto, with errors marked."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_SIDE, _GAP, _CAPTION = 128, 6, 20
_GREYS, _WRONG = 15, (213, 94, 0)  # few colours keep the file small
_BLOCK = (4 * (_SIDE + _GAP) + 3 * _GAP, _SIDE + 2 * _CAPTION + _GAP)


def draw_picture(kinds, path):
    """A row for each kind's median case, by Auto's error over the peer's, and for the worst one.

    Args:
        kinds: Pairs of a name and a list of (case, best peer's attempt, Auto's attempt).
    """

    def ratio(trial):
        _, peer, auto = trial
        return (auto.error + 0.01) / (peer.error + 0.01)

    rows = [(kind, sorted(trials, key=ratio)[len(trials) // 2]) for kind, trials in kinds]
    everything = [(f"Auto's worst case ({kind})", each) for kind, some in kinds for each in some]
    rows.append(max(everything, key=lambda row: ratio(row[1])))
    sheet = Image.new("RGB", (2 * _BLOCK[0] - 2 * _GAP, -(-len(rows) // 2) * _BLOCK[1]), "white")
    for index, (title, trial) in enumerate(rows):
        sheet.paste(_row(title, *trial), (index % 2 * _BLOCK[0] + _GAP, index // 2 * _BLOCK[1]))
    palette = Image.new("P", (1, 1))
    palette.putpalette([*np.linspace(0, 255, _GREYS).astype(int).repeat(3).tolist(), *_WRONG])
    sheet.quantize(palette=palette, dither=Image.Dither.NONE).save(path, optimize=True)


def _row(title, case, peer, auto):
    low, high = np.percentile(case.grey, [1, 96])
    panes = {
        "Input": _tinted((case.grey - low) / (high - low), False),
        "Truth": _tinted(case.truth / (case.classes - 1), False),
    }
    for each in peer, auto:
        pane = _tinted(each.labels / (case.classes - 1), each.wrong)
        panes[f"{each.method}: {each.error:.2f}%"] = pane
    row = Image.new("RGB", _BLOCK, "white")
    pen = ImageDraw.Draw(row)
    pen.text((0, 4), title.replace("σ", " sigma"), "black", ImageFont.load_default(15))
    left, top = (np.array(case.truth.shape[::-1]) - _SIDE) // 2
    for index, (caption, pane) in enumerate(panes.items()):
        x = index * (_SIDE + _GAP)
        row.paste(pane.crop((left, top, left + _SIDE, top + _SIDE)), (x, _CAPTION + 4))
        pen.text((x, _CAPTION + _SIDE + 6), caption, "black", ImageFont.load_default(12))
    return row


def _tinted(brightness, wrong):
    greys = 36 + 183 * brightness.clip(0, 1)[..., None]
    return Image.fromarray(np.where(np.asarray(wrong)[..., None], _WRONG, greys).astype(np.uint8))
