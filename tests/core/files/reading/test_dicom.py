"""DICOM pictures and series."""

import imagecodecs
import numpy as np
import pytest
from dicom_files import ct_slice, save_series
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from peanoseg.core import OUTPUTS, InputError, export, read_image, read_volume, segment

VOLUME = np.random.default_rng(0).integers(-50, 900, size=(4, 12, 14))


def test_a_series_goes_by_position_and_tells_nothing_of_the_patient(tmp_path):
    save_series(tmp_path / "ct", VOLUME[[2, 0, 3, 1]], [4, 0, 6, 2])
    save_series(tmp_path / "ct", VOLUME[:1], [0], "scout", series="1.2.4")
    volume = read_volume(tmp_path / "ct")
    np.testing.assert_array_equal(volume.pixels, VOLUME - 1000)
    assert (volume.spacing, volume.unit, volume.value_unit) == ((2, 0.5, 0.25), "mm", "HU")
    paths, report = export(segment(volume, model="kmeans"), volume, tmp_path, "a", OUTPUTS)
    assert sum(each["volume"] for each in report["classes"]) == VOLUME.size / 4
    assert "data set 0 of the file's 2" in report["remarks"][0]
    assert not any(b"Confidential" in path.read_bytes() for path in paths)


def test_uneven_slices_have_no_depth(tmp_path):
    save_series(tmp_path, VOLUME, [0, 2, 4, 8])
    volume = read_volume(tmp_path)
    assert (volume.spacing, volume.pixel_size) == (None, (0.25, 0.5, "mm"))
    assert "uneven" in volume.size_source


def test_repeated_positions_are_time_points(tmp_path):
    save_series(tmp_path, VOLUME, [3, 0, 3, 0])
    np.testing.assert_array_equal(read_volume(tmp_path, 1).pixels, VOLUME[[3, 2]] - 1000)
    (tmp_path / "IM99").unlink()
    with pytest.raises(InputError, match="a file is missing"):
        read_volume(tmp_path)


def test_enhanced_frames_have_their_own_places_and_slopes(tmp_path):
    def group(**attributes):
        (item := Dataset()).update(attributes)
        return item

    frames = [
        group(
            PlanePositionSequence=[group(ImagePositionPatient=[3 * at, 0, 0])],
            PixelValueTransformationSequence=[group(RescaleSlope=1 + at / 2, RescaleIntercept=0)],
        )
        for at in range(4)
    ]
    file = ct_slice(VOLUME, PerFrameFunctionalGroupsSequence=frames)
    file.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    volume = read_volume(tmp_path / "a.dcm")
    np.testing.assert_array_equal(
        volume.pixels[::-1], VOLUME * (1 + np.arange(4)[:, None, None] / 2)
    )
    assert volume.slice_spacing == 3


def test_padding_holds_no_data(tmp_path):
    file = ct_slice(np.where(VOLUME[0] > 500, -2000, VOLUME[0]))
    file.add_new("PixelPaddingValue", "SS", -2000)
    file.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(read_image(tmp_path / "a.dcm").valid, VOLUME[0] <= 500)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (
            uid.JPEGLosslessSV1,
            lambda x: imagecodecs.jpeg8_encode(x, lossless=True, bitspersample=16),
        ),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEG2000Lossless, lambda x: imagecodecs.jpeg2k_encode(x, 0, codecformat="j2k")),
    ],
)
def test_compressed_signed_pixels(tmp_path, syntax, encode):
    file = ct_slice(VOLUME[0])
    file.PixelData = encapsulate([bytes(encode(VOLUME[0].astype(np.uint16)))])
    file.file_meta.TransferSyntaxUID, file["PixelData"].VR = syntax, "OB"
    file.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(read_image(tmp_path / "a.dcm").pixels, VOLUME[0] - 1000)


@pytest.mark.parametrize("share", [0.4, 0.6, 0.9])
def test_a_slice_that_breaks_off_is_not_skipped(tmp_path, share):
    save_series(tmp_path, VOLUME, range(4))
    content = (tmp_path / "IM99").read_bytes()
    (tmp_path / "IM99").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="cut short"):
        read_volume(tmp_path)


def test_a_huge_header_is_refused(tmp_path):
    ct_slice(VOLUME[0], Rows=30_000, Columns=30_000).save_as(
        tmp_path / "a", enforce_file_format=True
    )
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "a")


def test_copies_and_rounded_positions_do_no_harm(tmp_path):
    save_series(tmp_path, VOLUME, [0, 0.6, 1.3, 1.9])
    (tmp_path / "IM99 (copy)").write_bytes((tmp_path / "IM99").read_bytes())
    volume = read_volume(tmp_path)
    assert (volume.shape, volume.slice_spacing) == (VOLUME.shape, pytest.approx(0.63, abs=0.01))
