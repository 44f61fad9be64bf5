"""Small DICOM files, as a CT scanner would write them."""

import numpy as np
from pydicom import Dataset, uid


def ct_slice(pixels, height=0.0, series="1.2.3", **attributes):
    file = Dataset()
    file.set_pixel_data(np.asarray(pixels, np.int16), "MONOCHROME2", 16)
    file.SOPClassUID = file.file_meta.MediaStorageSOPClassUID = uid.CTImageStorage
    file.Modality, file.SeriesInstanceUID = "CT", series
    file.PatientName = file.PatientID = file.SeriesDescription = "Confidential"
    file.PixelSpacing, file.RescaleSlope, file.RescaleIntercept = [0.5, 0.25], 1, -1000
    file.ImageOrientationPatient, file.ImagePositionPatient = [0, 1, 0, 0, 0, -1], [-height, 0, 0]
    file.update(attributes)
    return file


def save_series(folder, planes, heights, name="IM", **attributes):
    """The names, which have no suffix, run against the positions."""
    folder.mkdir(exist_ok=True)
    for number, (plane, height) in enumerate(zip(planes, heights, strict=True)):
        file = ct_slice(plane, height, InstanceNumber=number, **attributes)
        file.save_as(folder / f"{name}{99 - number}", enforce_file_format=True)
