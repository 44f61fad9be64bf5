"""The formats of scanners and microscopes, each written by its own library."""

import gzip
import json
import struct
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import h5py
import mrcfile
import nd2
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
import zarr
from pylibCZIrw import czi

from peanoseg.core import InputError, export, read_image, read_truth, read_volume, segment

VOLUME = np.random.default_rng(0).integers(900, size=(5, 12, 14)).astype(np.uint16)
MICRONS = {"Å": 1e-4, "µm": 1, "mm": 1e3}


def write_nifti(path):
    nibabel.Nifti1Image(VOLUME.T, np.diag([0.002, 0.003, 0.004, 1])).to_filename(path)


def write_mrc(path):
    with mrcfile.new(path, VOLUME, "gzip" if path.suffix == ".gz" else None) as file:
        file.voxel_size = 2e4, 3e4, 4e4


def write_nrrd(path):
    header = {
        "space dimension": 3,
        "space directions": np.diag([2, 3, 4]),
        "space units": ["um"] * 3,
    }
    nrrd.write(str(path), VOLUME.T, header)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["labels"], file["notes"] = VOLUME.repeat(2, 0), "text"
        file.create_dataset("scan/raw", data=VOLUME, chunks=(2, 6, 7), compression="gzip")
        file["scan/raw"].attrs["element_size_um"] = 4, 3, 2


def write_zarr(path):
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [4, 3, 2]}]}
    group = zarr.open_group(path, mode="w")
    group.create_array("0", data=VOLUME, chunks=(2, 6, 7))
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}


def write_czi(path):
    with czi.create_czi(str(path)) as file:
        for scene, z in np.ndindex(2, 5):
            plane = VOLUME[z, ..., None] + np.uint16(scene)
            file.write(plane, (20 * scene, 0), {"Z": z}, scene=scene)
        file.write_metadata(scale_x=2e-6, scale_y=3e-6, scale_z=4e-6)


WRITERS = {
    **dict.fromkeys(("a.nii", "a.nii.gz"), write_nifti),
    **dict.fromkeys(("a.mrc", "a.map.gz"), write_mrc),
    **dict.fromkeys(("a.nrrd", "a.nhdr"), write_nrrd),
    "a.h5": write_hdf5,
    "a.ome.zarr": write_zarr,
    "a.czi": write_czi,
}


@pytest.mark.parametrize("name", WRITERS)
def test_voxels_and_spacing(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    volume = read_volume(path)
    np.testing.assert_array_equal(volume.pixels, VOLUME)
    assert np.multiply(volume.spacing, MICRONS[volume.unit]) == pytest.approx([4, 3, 2])
    assert read_image(path).layout == (5, 1, True, None)
    np.testing.assert_array_equal(read_image(path, 3).pixels, VOLUME[3])


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a.nhdr", "a.ome.zarr")])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.8])
def test_a_file_that_breaks_off_gets_one_line(tmp_path, capfd, name, share):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"^cannot read .*{name}: [^\n]+$"):
        read_volume(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("head", [b"\xda\xce\xbe\x0a", b"\xffO\xffQ", b"\0" * 128 + b"DICM"])
def test_noise_after_a_signature_gets_one_line(tmp_path, head):
    (tmp_path / "a").write_bytes(head + VOLUME.tobytes())
    with pytest.raises(InputError, match=r"^cannot read [^\n]+$"):
        read_image(tmp_path / "a")


def test_a_huge_header_is_refused_before_decoding(tmp_path):
    write_nifti(tmp_path / "a.nii")
    write_mrc(tmp_path / "a.mrc")
    for name, layout, offset in (("a.nii", "<hh", 42), ("a.mrc", "<ii", 0)):
        content = bytearray((tmp_path / name).read_bytes())
        struct.pack_into(layout, content, offset, 30_000, 30_000)
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content))
    (tmp_path / "a.nrrd").write_text(
        "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 30000 30000\nencoding: gzip\n\n"
    )
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("a", (30_000, 30_000), np.uint8, chunks=True)
    zarr.create_array(tmp_path / "a.zarr", shape=(30_000, 30_000), dtype="u1")
    for name in ("a.nii.gz", "a.mrc.gz", "a.nrrd", "a.h5", "a.zarr"):
        with pytest.raises(InputError, match="over the limit"):
            read_image(tmp_path / name)
    zarr.create_array(
        tmp_path / "b.zarr", shape=(900_000, 4000, 4000), dtype="u1", chunks=(1, 4000, 4000)
    )
    with pytest.raises(InputError, match="GB of memory"):
        read_volume(tmp_path / "b.zarr")


def test_the_user_chooses_among_data_sets(tmp_path):
    write_hdf5(tmp_path / "a.h5")
    write_czi(tmp_path / "a.czi")
    assert read_image(tmp_path / "a.h5").datasets == ("scan/raw", "labels")
    assert read_image(tmp_path / "a.h5", dataset="/labels").planes == 10
    np.testing.assert_array_equal(read_volume(tmp_path / "a.czi", dataset=1).pixels, VOLUME + 1)
    with pytest.raises(InputError, match="must be one of 'Scene 1', 'Scene 2'"):
        read_image(tmp_path / "a.czi", dataset="third")


def test_ilastik_names_the_axes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"] = np.stack([VOLUME.T, VOLUME.T + 1])
        file["data"].attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in "cxyz"]})
    np.testing.assert_array_equal(read_volume(tmp_path / "a.h5", channels=[1]).pixels, VOLUME + 1)


def test_unsigned_bytes_in_mrc(tmp_path):
    with mrcfile.new(tmp_path / "a.mrc", VOLUME.astype(np.int8)) as file:
        file.header.dmin, file.header.dmax = 0, 255
    np.testing.assert_array_equal(read_volume(tmp_path / "a.mrc").pixels, VOLUME % 256)


def test_nd2_positions_times_and_depths(tmp_path, monkeypatch):
    """No library writes ND2, so its reader is stood in for."""
    frames = np.arange(2 * 3 * 4 * 2 * 5 * 6, dtype=np.uint16).reshape(2, 3, 4, 2, 5, 6)

    class File:
        sizes = dict(zip("TPZCYX", frames.shape, strict=True))  # noqa: RUF012
        dtype, is_legacy, experiment = frames.dtype, False, ()
        metadata = SimpleNamespace(channels=())

        def voxel_size(self):
            return 0.5, 0.5, 2

        def read_frame(self, number):
            return frames.reshape(-1, 2, 5, 6)[number]

    monkeypatch.setattr(nd2, "ND2File", lambda path: nullcontext(File()))
    (tmp_path / "a.nd2").write_bytes(b"\xda\xce\xbe\x0a")
    volume = read_volume(tmp_path / "a.nd2", 1, dataset="Position 3")
    np.testing.assert_array_equal(volume.pixels, np.moveaxis(frames[1, 2], 1, -1))
    assert (volume.frames, volume.spacing) == (2, (2, 0.5, 0.5))


def test_nifti_labels_overlay_their_input(tmp_path):
    affine = np.array([[0, -2, 0, 9], [1.2, 0, 1.6, -7], [-1.6, 0, 1.2, 3], [0, 0, 0, 1]])
    source = nibabel.Nifti1Image(VOLUME.T, affine)
    source.header["descrip"] = b"A. Patient"
    source.header.set_slope_inter(2, -100)
    source.to_filename(tmp_path / "in.nii")
    volume = read_volume(tmp_path / "in.nii")
    np.testing.assert_array_equal(volume.pixels, 2.0 * VOLUME - 100)
    result = segment(volume, model="kmeans")
    path, _ = export(result, volume, tmp_path, "a", nifti=True).paths
    labels = nibabel.load(path)
    np.testing.assert_array_equal(labels.dataobj, result.labels.T)
    np.testing.assert_allclose(labels.affine, affine, atol=1e-6)
    assert b"Patient" not in gzip.decompress(path.read_bytes())
    np.testing.assert_array_equal(read_truth(path, plane=2), result.labels[2])

    plane = read_image(tmp_path / "in.nii", 3)
    path, _ = export(result.model.apply(plane), plane, tmp_path, "b", nifti=True).paths
    np.testing.assert_allclose(nibabel.load(path).affine[:, 3], affine @ [0, 0, 3, 1], atol=1e-5)
    with pytest.raises(InputError, match="only for a NIfTI input"):
        export(result, VOLUME, tmp_path, "c", nifti=True)


def test_a_folder_of_numbered_slices(tmp_path):
    for number, plane in enumerate(VOLUME, 8):
        for channel in range(2):
            tifffile.imwrite(tmp_path / f"day1_z{number}_c{channel}.tif", plane + channel)
    tifffile.imwrite(tmp_path / "preview.tif", VOLUME[0, :4])
    np.testing.assert_array_equal(read_volume(tmp_path).pixels, VOLUME)
    np.testing.assert_array_equal(
        read_volume(tmp_path, dataset="day1_z#_c1.tif").pixels, VOLUME + 1
    )
    (tmp_path / "day1_z10_c1.tif").unlink()
    with pytest.raises(InputError, match=r"missing between day1_z9_c1\.tif and day1_z11"):
        read_volume(tmp_path, dataset=1)


def test_readers_are_imported_only_when_needed(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VOLUME[0])
    code = "import sys, peanoseg.core as c; c.read_image(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.tif"], text=True)
    readers = {
        "rasterio",
        "nibabel",
        "pydicom",
        "mrcfile",
        "nrrd",
        "h5py",
        "zarr",
        "nd2",
        "pylibCZIrw",
    }
    assert not readers & set(loaded.split())


@pytest.mark.parametrize(
    "names",
    [
        ["z-2", "z-1", "z0", "z1"],
        ["img-8", "img-9", "img-10", "img-11"],
        ["z_0.00um", "z_0.75um", "z_1.50um", "z_2.25um"],
        ["scan2.8", "scan2.9", "scan2.10", "scan2.11"],
        ["s0_120059", "s1_120106", "s2_120113", "s3_120125"],
    ],
)
def test_slices_are_numbered_in_many_ways(tmp_path, names):
    for name, plane in zip(names, VOLUME, strict=False):
        tifffile.imwrite(tmp_path / f"{name}.tif", plane)
    np.testing.assert_array_equal(read_volume(tmp_path).pixels, VOLUME[:4])


def test_the_number_called_z_counts_the_slices(tmp_path):
    for time, z in np.ndindex(5, 2):
        tifffile.imwrite(tmp_path / f"t{time}_z{z}.tif", VOLUME[z] + time)
    np.testing.assert_array_equal(read_volume(tmp_path, dataset=3).pixels, VOLUME[:2] + 3)


def test_slices_calibrated_differently_are_refused(tmp_path):
    for z in range(2):
        metadata = {"cf": 0, "c0": z, "c1": 1}
        tifffile.imwrite(tmp_path / f"{z}.tif", VOLUME[z], imagej=True, metadata=metadata)
    with pytest.raises(InputError, match="calibrated differently"):
        read_volume(tmp_path)


def test_nifti_goes_by_its_affine_and_its_checksum(tmp_path):
    source = nibabel.Nifti1Image(VOLUME.T, None)
    source.header.set_sform(np.diag([0.5, 2, 3, 1]), 2)
    packed = bytearray(gzip.compress(source.to_bytes(), 0))
    (tmp_path / "a.nii.gz").write_bytes(packed)
    assert read_volume(tmp_path / "a.nii.gz").spacing == (3, 2, 0.5)
    packed[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(packed)
    with pytest.raises(InputError, match="damaged"):
        read_volume(tmp_path / "a.nii.gz")


def test_hdf5_links_labels_and_packed_values(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["frames"] = VOLUME
        file["frames"].attrs.update({"_FillValue": VOLUME[0, 0, 0], "scale_factor": 2})
        for dimension, label in zip(file["frames"].dims, ("scan", "y", "x"), strict=True):
            dimension.label = label
    with h5py.File(tmp_path / "master.h5", "w") as file:
        file["flat"], file["probe"] = VOLUME[0], h5py.ExternalLink("data.h5", "frames")
    volume = read_volume(tmp_path / "master.h5")
    np.testing.assert_array_equal(volume.valid, VOLUME[0, 0, 0] != VOLUME)
    np.testing.assert_array_equal(volume.calibrated(volume.pixels[..., None])[..., 0], 2 * VOLUME)


def test_each_czi_scene_has_its_own_planes_and_tiles(tmp_path):
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        for z, plane in enumerate(VOLUME):
            file.write(plane[..., None], (100, 0), {"Z": z}, scene=1)
        for corner in (0, 0), (14, 12):
            file.write(VOLUME[0, ..., None], corner, {"Z": 0}, scene=0)
    mosaic = read_volume(tmp_path / "a.czi")
    assert (mosaic.shape, mosaic.valid.mean()) == ((1, 24, 28), 0.5)
