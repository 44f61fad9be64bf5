"""TIFF's types, colour spaces, axes and metadata."""

import numpy as np
import PIL.Image
import pytest
import tifffile

from peanoseg.core import InputError, read_image, read_planes, read_volume

STACK = np.random.default_rng(0).integers(1, 256, (3, 32, 48), np.uint8)
GREY, COLOUR = STACK[0], np.moveaxis(STACK, 0, -1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture
def written(path):
    def write_and_read(data, **options):
        tifffile.imwrite(path, data, **options)
        return read_image(path)

    return write_and_read


def no_data(value):
    return [(42113, "s", 0, value)]


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_type_keeps_its_values(written, dtype, byteorder):
    data = np.random.default_rng(0).integers(-(2**31), 2**31, (5, 7))
    data = (data / 2**20 if dtype[0] == "f" else data).astype(dtype)
    pixels = written(data, byteorder=byteorder).pixels
    np.testing.assert_array_equal(pixels, data)
    assert pixels.dtype.isnative


@pytest.mark.parametrize("compression", ["lzw", "zlib", "zstd", "packbits", "lzma"])
@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}, {"bigtiff": True}])
def test_compressions_and_layouts(written, compression, layout):
    np.testing.assert_array_equal(written(COLOUR, compression=compression, **layout).pixels, COLOUR)


def test_complex_samples_give_their_amplitude(written):
    np.testing.assert_allclose(written(np.complex64(GREY * (3 + 4j))).pixels, GREY * 5.0)


def test_three_slices_are_told_from_planar_colour(written):
    stack = written(STACK, photometric="minisblack")
    assert (stack.planes, stack.pixels.shape) == (3, GREY.shape)
    planar = written(STACK, photometric="rgb", planarconfig="separate")
    assert planar.planes == 1
    np.testing.assert_array_equal(planar.pixels, COLOUR)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"ome": True}),
        ("CTZYX", {"ome": True, "compression": "zlib"}),
        ("TCZYX", {}),
    ],
)
def test_a_hyperstack_has_channels_within_planes(path, axes, options):
    data = np.random.default_rng(0).integers(0, 4096, (2, 4, 3, 8, 9), np.uint16)
    stored = data.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(path, stored, photometric="minisblack", metadata={"axes": axes}, **options)
    found = [image.pixels for image in read_planes(path)]
    np.testing.assert_array_equal(found, np.moveaxis(data, 2, -1).reshape(8, 8, 9, 3))


@pytest.mark.parametrize(
    ("stored", "options", "planes", "shape"),
    [
        ((30, 40, 6), {}, 1, (30, 40, 6)),
        ((90, 64, 30), {}, 90, (64, 30)),
        ((6, 30, 40), {"imagej": True}, 1, (30, 40, 6)),
        ((90, 30, 40), {"imagej": True}, 90, (30, 40)),
    ],
)
def test_arrays_saved_without_naming_their_axes(written, stored, options, planes, shape):
    image = written(np.zeros(stored, np.uint16), **options)
    assert (image.planes, image.pixels.shape) == (planes, shape)


def test_a_volume_in_one_page_has_planes(path):
    tifffile.imwrite(path, STACK, photometric="minisblack", volumetric=True, tile=(16, 16, 16))
    np.testing.assert_array_equal([image.pixels for image in read_planes(path)], STACK)


def test_one_plane_is_read_without_decoding_the_others(path):
    tifffile.imwrite(path, STACK, photometric="minisblack", compression="zlib")
    with tifffile.TiffFile(path) as file:
        spoiled = [file.pages[index].dataoffsets[0] for index in (0, 2)]
    data = bytearray(path.read_bytes())
    for offset in spoiled:
        data[offset : offset + 20] = bytes(20)
    path.write_bytes(data)
    np.testing.assert_array_equal(read_image(path, 1).pixels, STACK[1])
    with pytest.raises(InputError, match="damaged"):
        read_image(path, 2)


@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_of_several_sizes_keep_their_order(path, metadata):
    pages = [GREY, GREY.T, ~GREY]
    with tifffile.TiffWriter(path) as writer:
        for page in pages:
            writer.write(page, metadata=metadata)
    for image, page in zip(read_planes(path), pages, strict=True):
        np.testing.assert_array_equal(image.pixels, page)


def test_thumbnails_and_pyramid_levels_are_no_planes(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(COLOUR[:5, :9], subfiletype=1, metadata=None)
        writer.write(GREY, metadata=None)
        writer.write(GREY[::2, ::2], subfiletype=1, metadata=None)
    image = read_image(path)
    assert image.planes == 1
    np.testing.assert_array_equal(image.pixels, GREY)


@pytest.mark.parametrize("kept", [0.3, 0.5, 0.8])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True},
        {"compression": "lzw"},
        {"compression": "lzw", "metadata": None},
    ],
)
def test_a_stack_that_breaks_off_is_refused(path, options, kept):
    options = {"metadata": {"axes": "ZYX"}, **options}
    tifffile.imwrite(path, np.tile(STACK, (3, 1, 1)), photometric="minisblack", **options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        list(read_planes(path))


def test_channels_do_not_turn_into_planes_when_the_description_is_cut(path):
    tifffile.imwrite(path, STACK, ome=True, photometric="minisblack", metadata={"axes": "CYX"})
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="cut short"):
        read_image(path)


def test_white_is_zero(written):
    np.testing.assert_array_equal(written(GREY, photometric="miniswhite").pixels, 255 - GREY)
    twelve = written(GREY.astype("u2"), photometric="miniswhite", bitspersample=12)
    np.testing.assert_array_equal(twelve.pixels, 4095 - GREY.astype(int))


def test_palettes(written):
    palette = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint16)
    np.testing.assert_array_equal(written(GREY, colormap=palette * 257).pixels, palette.T[GREY])
    inverted = np.tile(np.arange(255, -1, -1, np.uint16) * 256, (3, 1))
    np.testing.assert_array_equal(written(GREY, colormap=inverted).pixels, 255 - GREY)


@pytest.mark.parametrize(("mode", "tolerance"), [("CMYK", 0), ("YCbCr", 3), ("LAB", 4)])
def test_other_colour_spaces_become_rgb(path, mode, tolerance):
    muted = COLOUR // 2 + 80
    PIL.Image.fromarray(muted).convert(mode).save(path)
    np.testing.assert_allclose(read_image(path).pixels.astype(int), muted, atol=tolerance)


def test_alpha_is_told_from_a_fourth_band(written):
    samples = np.dstack([COLOUR, GREY % 2 * 255])
    alpha = written(samples, photometric="rgb", extrasamples=["unassalpha"])
    assert alpha.channels == 3
    np.testing.assert_array_equal(alpha.valid, GREY % 2)
    band = written(samples, photometric="rgb", extrasamples=["unspecified"])
    assert (band.channels, band.valid.all()) == (4, True)


def test_premultiplied_alpha_does_not_darken(written):
    samples = np.uint8([[[200, 255], [40, 51], [0, 0]]])
    image = written(samples, photometric="minisblack", extrasamples=["assocalpha"])
    assert image.pixels[image.valid].tolist() == [200, 200]


def test_no_data(written):
    floats = np.float32([[1, np.nan, np.inf, -3.4e38, 0]])
    assert written(floats, extratags=no_data("-3.4e+38")).valid.tolist() == [[1, 0, 0, 0, 1]]
    colours = np.uint8([[[0, 0, 0], [255, 0, 0]]])
    assert written(colours, extratags=no_data("0")).valid.tolist() == [[0, 1]]
    bands = np.int16([[[5, -9999, 5], [1, 2, 3]]])
    assert written(bands, photometric="rgb", extratags=no_data("-9999")).valid.tolist() == [[0, 1]]


def test_a_mask_page_marks_pixels(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(COLOUR, metadata=None)
        writer.write(GREY > 99, subfiletype=4, photometric="mask", metadata=None)
    image = read_image(path)
    assert image.planes == 1
    np.testing.assert_array_equal(image.valid, GREY > 99)


def maker(code, text, kind="s"):
    return {"resolution": (64, 64), "extratags": [(code, kind, len(text), text, True)]}


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "um"}}, (0.25, 0.5, "µm")),
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "pixel"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 3, "PhysicalSizeY": 2}}, (3, 2, "µm")),
        ({"resolution": (2e4, 2e4), "resolutionunit": "centimeter"}, (0.5, 0.5, "µm")),
        ({"resolution": (25400, 12700), "extratags": [(274, "H", 1, 6)]}, (2, 1, "µm")),
        ({"resolution": (300, 300)}, None),
        ({"imagej": True, "resolution": (300, 300), "metadata": {"unit": "inch"}}, None),
        (
            {"imagej": True, "resolution": (1, 1), "metadata": {"unit": "nm", "yunit": "pm"}},
            (1, 1e-3, "nm"),
        ),
        (maker(34682, "[Scan]\r\nPixelWidth=3.4e-006\r\nPixelHeight=2e-006"), (3.4, 2, "µm")),
        (
            maker(34118, "0\r\nAP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 558.2 pm"),
            (558.2, 558.2, "pm"),
        ),
        (maker(50431, b"\0PixelSizeX=20e-9\nPixelSizeY=20e-9", "B"), (20, 20, "nm")),
        (
            {"description": "Aperio Image Library\n9x9|MPP = 0.499", "metadata": None},
            (0.499, 0.499, "µm"),
        ),
        ({"resolution": (72, 72)}, None),
        ({}, None),
    ],
)
def test_pixel_size(written, options, size):
    assert written(GREY, **options).pixel_size == (size and pytest.approx(size))


def test_channels_take_their_names_from_ome(written):
    metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP", "RFP"]}}
    image = written(STACK, ome=True, photometric="minisblack", metadata=metadata)
    assert image.channel_names == ("DAPI", "GFP", "RFP")


@pytest.mark.parametrize("axes", ["TZYX", "ZTYX"])
def test_depth_and_time_stay_apart(path, axes):
    series = np.arange(2 * 3 * 5 * 6, dtype=np.uint16).reshape(2, 3, 5, 6)
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm"}
    metadata = {"axes": axes, "TimeIncrement": 2, "TimeIncrementUnit": "min", **sizes}
    stored = series if axes == "TZYX" else series.swapaxes(0, 1)
    tifffile.imwrite(path, stored, ome=True, photometric="minisblack", metadata=metadata)
    volume = read_volume(path, frame=1)
    np.testing.assert_array_equal(volume.pixels, series[1])
    assert (volume.spacing, volume.unit, volume.layout) == ((2, 0.5, 0.5), "µm", (3, 2, True, 120))


@pytest.mark.parametrize("preview", [COLOUR, GREY[::4, ::4].astype(np.uint16)])
def test_a_preview_before_the_data_is_another_data_set(path, preview):
    with tifffile.TiffWriter(path) as writer:
        writer.write(preview, metadata=None)
        writer.write(GREY * np.uint16(9), metadata=None)
    image = read_image(path)
    np.testing.assert_array_equal(image.pixels, GREY * np.uint16(9))
    assert (image.planes, len(image.datasets)) == (1, 2)
    np.testing.assert_array_equal(read_image(path, dataset=1).pixels, preview)
