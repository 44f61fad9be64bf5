"""Formats other than TIFF, and files that cannot be read."""

import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile
from PIL.PngImagePlugin import PngInfo

from peanoseg.core import InputError, read_image, read_planes
from peanoseg.core.internal import MAX_PIXELS, read_layout

GREY = np.random.default_rng(0).integers(0, 256, (30, 50), np.uint8)
COLOUR = np.random.default_rng(1).integers(0, 256, (30, 50, 3), np.uint8)
BLOCKS = np.kron(np.uint8([[0, 60, 120], [180, 240, 30]]), np.ones((16, 16), np.uint8))


def saved(path, pixels, **options):
    picture = pixels if isinstance(pixels, PIL.Image.Image) else PIL.Image.fromarray(pixels)
    picture.save(path, **options)
    return path


@pytest.mark.parametrize("suffix", ["png", "bmp", "ppm", "tif", "webp"])
def test_lossless_colour_comes_back_exactly(tmp_path, suffix):
    image = read_image(saved(tmp_path / f"a.{suffix}", COLOUR, lossless=True))
    np.testing.assert_array_equal(image.pixels, COLOUR)
    assert image.channel_names == ("Red", "Green", "Blue")
    assert (image.planes, image.valid.all(), image.pixel_size) == (1, True, None)


@pytest.mark.parametrize("suffix", ["png", "bmp", "pgm", "tif", "gif"])
def test_grey_has_one_channel(tmp_path, suffix):
    image = read_image(saved(tmp_path / f"a.{suffix}", GREY))
    np.testing.assert_array_equal(image.pixels, GREY)
    assert image.pixels.flags.writeable
    assert image.pixels.flags.c_contiguous


@pytest.mark.parametrize("suffix", ["png", "bmp", "pbm", "tif"])
def test_one_bit_is_black_and_white(tmp_path, suffix):
    image = read_image(saved(tmp_path / f"a.{suffix}", GREY > 99))
    np.testing.assert_array_equal(image.pixels, (GREY > 99) * 255)


def test_twelve_bits_in_sixteen_bit_colour_keep_their_depth(tmp_path):
    deep = COLOUR.astype(np.uint16) * 16 + 5
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    (tmp_path / "a.ppm").write_bytes(b"P6\n50 30\n4095\n" + deep.astype(">u2").tobytes())
    for name in ("a.png", "a.ppm"):
        np.testing.assert_array_equal(read_image(tmp_path / name).pixels, deep)


def test_netpbm_as_text_and_as_a_sequence(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P2\r\n# note\r\n3 2\r\n900\r\n1 2 3\r\n4 5 900\r\n")
    assert read_image(tmp_path / "a.pgm").pixels.tolist() == [[1, 2, 3], [4, 5, 900]]
    pictures = (b"P5 50 30 255\n" + plane.tobytes() for plane in (GREY, ~GREY))
    (tmp_path / "b.pgm").write_bytes(b"".join(pictures))
    np.testing.assert_array_equal(read_image(tmp_path / "b.pgm", 1).pixels, ~GREY)


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize(
    ("suffix", "mode"), [("jpg", "L"), ("png", "L"), ("png", "P"), ("webp", "RGB"), ("tif", "L")]
)
def test_orientation_is_applied(tmp_path, suffix, mode, orientation):
    picture = PIL.Image.fromarray(BLOCKS).convert(mode)
    picture.getexif()[274] = orientation
    path = saved(tmp_path / f"a.{suffix}", picture, exif=picture.getexif(), lossless=True)
    upright = np.asarray(PIL.ImageOps.exif_transpose(picture).convert("L"))
    np.testing.assert_allclose(np.atleast_3d(read_image(path).pixels)[..., 0], upright, atol=2)


@pytest.mark.parametrize(("suffix", "mode"), [("png", "LA"), ("png", "RGBA"), ("webp", "RGBA")])
def test_alpha_marks_pixels_and_is_no_channel(tmp_path, suffix, mode):
    picture = PIL.Image.fromarray(COLOUR).convert(mode)
    picture.putalpha(PIL.Image.fromarray(GREY // 64))
    image = read_image(saved(tmp_path / f"a.{suffix}", picture, lossless=True))
    assert image.channels == len(mode) - 1
    np.testing.assert_array_equal(image.valid, GREY >= 64)


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_a_palette_and_its_transparent_entry_are_applied(tmp_path, suffix):
    palette = np.uint8([[250, 0, 0], [0, 9, 0], [1, 2, 200]])
    picture = PIL.Image.fromarray(GREY % 3)
    picture.putpalette(palette.tobytes())
    image = read_image(saved(tmp_path / f"a.{suffix}", picture, transparency=1))
    np.testing.assert_array_equal(image.valid, GREY % 3 != 1)
    np.testing.assert_array_equal(image.pixels[image.valid], palette[GREY % 3][image.valid])


def test_cmyk_jpeg_is_not_taken_for_rgba(tmp_path):
    rgb = np.dstack([BLOCKS, BLOCKS[::-1], BLOCKS[:, ::-1]])
    image = read_image(saved(tmp_path / "a.jpg", PIL.Image.fromarray(rgb).convert("CMYK")))
    np.testing.assert_allclose(image.pixels, rgb, atol=4)
    assert image.valid.all()


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_frames_are_planes_in_any_order(tmp_path, suffix):
    frames = [PIL.Image.fromarray(BLOCKS + step) for step in range(3)]
    path = tmp_path / f"a.{suffix}"
    frames[0].save(path, save_all=True, append_images=frames[1:], lossless=True)
    assert read_layout(path).planes == 3
    for image in read_planes(path, [2, 0, 1]):
        np.testing.assert_array_equal(image.pixels[..., 0], BLOCKS + image.plane)


def test_the_preview_in_a_phone_jpeg_is_no_plane(tmp_path):
    preview = [PIL.Image.fromarray(GREY[:8, :8])]
    path = saved(tmp_path / "a.jpg", GREY, format="MPO", save_all=True, append_images=preview)
    assert (read_image(path).planes, read_image(path).shape) == (1, GREY.shape)


def test_only_a_resolution_too_fine_for_print_is_a_pixel_size(tmp_path):
    camera = PIL.Image.Exif()
    camera[271] = "Maker"
    size = read_image(saved(tmp_path / "scan.png", GREY, dpi=(25400, 50800))).pixel_size
    assert size == (pytest.approx(1), pytest.approx(0.5), "µm")
    assert not read_image(saved(tmp_path / "a.jpg", GREY, dpi=(4000, 4000), exif=camera)).pixel_size
    printed = read_image(saved(tmp_path / "b.png", GREY, dpi=(300, 300)))
    assert printed.pixel_size is None
    assert "300 dpi" in printed.size_source


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_read_in_any_order(tmp_path, kind):
    frames = [np.roll(GREY // 64 * 64, 3 * n, 1) for n in range(4)]
    rest = [PIL.Image.fromarray(frame) for frame in frames[1:]]
    path = saved(
        tmp_path / "a", frames[0], format=kind, save_all=True, append_images=rest, lossless=True
    )
    for image in read_planes(path, [3, 1, 2, 0, 2]):
        np.testing.assert_array_equal(image.pixels[..., 0], frames[image.plane])
        assert image.frames == 4


@pytest.mark.parametrize("channels", [(), (3,)])
def test_an_animated_png_keeps_sixteen_bits(tmp_path, channels):
    frames = np.random.default_rng(0).integers(4096, size=(3, 8, 9, *channels), dtype=np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.apng_encode(frames))
    for image in read_planes(tmp_path / "a.png", [2, 0, 1]):
        np.testing.assert_array_equal(image.pixels, frames[image.plane])


def test_long_texts_and_comments_do_no_harm(tmp_path):
    text = PngInfo()
    text.add_text("log", "x" * 3_000_000, zip=True)
    text.add_itxt("XML:com.adobe.xmp", "y" * 3_000_000, zip=True)
    saved(tmp_path / "a.png", GREY, pnginfo=text)
    saved(tmp_path / "a.jpg", GREY * 0, comment="z" * 60_000)
    header = b"P5\n" + b"# 1 2 3\n" * 9000 + b"%d %d\n#\n255\n" % GREY.shape[::-1]
    (tmp_path / "a.pgm").write_bytes(header + GREY.tobytes())
    for suffix, pixels in (("png", GREY), ("jpg", GREY * 0), ("pgm", GREY)):
        np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}").pixels, pixels)


def test_alpha_is_data_once_it_is_chosen(tmp_path):
    path = saved(tmp_path / "a.png", np.dstack([GREY, GREY // 128]))
    assert not read_image(path).valid.all()
    chosen = read_image(path, channels=[1])
    np.testing.assert_array_equal(chosen.pixels, GREY // 128)
    assert chosen.valid.all()
    assert chosen.channel_names == ("Alpha",)


@pytest.mark.parametrize(
    ("stored", "planes", "shape"),
    [
        ((90,), 1, (1, 90)),
        ((20, 30), 1, (20, 30)),
        ((20, 30, 3), 1, (20, 30, 3)),
        ((20, 30, 9), 1, (20, 30, 9)),
        ((3, 20, 30), 3, (20, 30)),
        ((50, 30, 30), 50, (30, 30)),
        ((5, 20, 30, 2), 5, (20, 30, 2)),
        ((5, 2, 20, 30), 5, (20, 30, 2)),
    ],
)
def test_axes_of_an_array(tmp_path, stored, planes, shape):
    np.save(tmp_path / "a.npy", np.zeros(stored))
    image = read_image(tmp_path / "a.npy")
    assert (image.planes, image.pixels.shape) == (planes, shape)


def test_byte_order_and_layout_of_an_array_do_not_matter(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(GREY.astype(">i4") - 99))
    pixels = read_image(tmp_path / "a.npy").pixels
    assert pixels.dtype == np.int32
    np.testing.assert_array_equal(pixels, GREY.astype(int) - 99)


def test_only_the_chosen_channels_decide_what_is_valid(tmp_path):
    bands = COLOUR.astype(np.float32)
    bands[..., 1], bands[0, 0, 2] = np.nan, np.inf
    np.save(tmp_path / "a.npy", bands)
    image = read_image(tmp_path / "a.npy", channels=[2, 0])
    np.testing.assert_array_equal(image.pixels, bands[..., [2, 0]])
    assert np.flatnonzero(~image.valid).tolist() == [0]
    assert image.channel_names == ("Channel 2", "Channel 0")


def test_content_decides_the_format_whatever_the_name(tmp_path):
    (tmp_path / "é和.zip").mkdir()
    path = saved(tmp_path / "é和.zip" / "a.tif", GREY, format="GIF")
    np.testing.assert_array_equal(read_image(str(path)).pixels, GREY)


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp", "webp", "gif", "ppm", "npy"])
def test_a_truncated_file_is_named_with_the_cause(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    np.save(path, COLOUR) if suffix == "npy" else saved(path, COLOUR)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"^cannot read .*a\.{suffix}: .*cut short[^\n]*$"):
        read_image(path)


def test_what_is_no_image_is_named_with_the_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("BMW and other words that are no picture")
    np.save(tmp_path / "words.npy", np.array(["a"]))
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    for name, cause in [
        ("empty.png", "empty"),
        ("text.png", "not an image"),
        ("gone.png", "no such file"),
        ("words.npy", "must hold numbers"),
        ("pickled.npy", "Python objects"),
    ]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_image(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plane": 1}, "plane .* got 1"),
        ({"channels": [3]}, "0 to 2, got 3"),
        ({"channels": []}, ""),
    ],
)
def test_a_plane_or_channel_that_is_not_there(tmp_path, options, message):
    with pytest.raises(InputError, match=rf"a\.png: .*{message}"):
        read_image(saved(tmp_path / "a.png", COLOUR), **options)


def announce(path, side):
    """Write a small file whose header claims `side` by `side` pixels."""
    if path.suffix == ".pgm":
        path.write_bytes(f"P5 {side} {side} 255\nabc".encode())
        return
    data = bytearray(saved(path, GREY).read_bytes())
    if path.suffix == ".png":
        data[16:24] = struct.pack(">II", side, side)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    elif path.suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    elif path.suffix == ".bmp":
        struct.pack_into("<ii", data, 18, side, side)
    elif path.suffix == ".gif":
        struct.pack_into("<HH", data, 6, side, side)
    path.write_bytes(data)
    if path.suffix == ".tif":
        with tifffile.TiffFile(path, mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength"):
                file.pages[0].tags[tag].overwrite(side)


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "gif", "tif", "pgm"])
def test_the_pixel_limit_is_applied_to_the_header(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    announce(path, 20_000)
    assert read_layout(path).planes == 1
    announce(path, 30_000)
    with pytest.raises(InputError, match=f"30000×30000 .* limit of {MAX_PIXELS // 10**6} Mpixels"):
        read_image(path)


def test_the_library_leaves_pillows_guard_alone_and_is_not_bound_by_it(tmp_path):
    code = f"""
import PIL.Image, peanoseg.core
for path in [{str(tmp_path)!r} + "/a." + suffix for suffix in ("png", "jpg", "bmp", "gif")]:
    PIL.Image.new("L", (50, 50)).save(path)
    PIL.Image.MAX_IMAGE_PIXELS = 100
    assert peanoseg.core.read_image(path).shape == (50, 50)
    assert PIL.Image.MAX_IMAGE_PIXELS == 100
"""
    assert subprocess.run([sys.executable, "-W", "error", "-c", code]).returncode == 0
