"""What the listener needs to know of a received object. No pixel is decoded."""

import hashlib
import json
from dataclasses import dataclass
from typing import BinaryIO

from pydicom import Dataset

from pipelines.reading.dicom_file import HEADER_DAMAGE, is_image_class, parse, text
from pipelines.reading.header import is_own_result, taken_at
from pipelines.reading.problems import UnreadableError

# Twice what the standard allows: some devices overshoot, and their images still count.
LONGEST_UID = 128
LONGEST_TEXT = 256


@dataclass(frozen=True)
class Arrival:
    peer: str
    study_identity: str
    study_uid: str
    sop_uid: str
    patient_id: str
    patient_name: str
    accession: str
    taken_at: float | None
    is_image: bool
    is_own_result: bool

    @classmethod
    def of(cls, file: BinaryIO, peer: str) -> "Arrival":
        try:
            return cls._from_header(parse(file, pixels=False), peer)
        except HEADER_DAMAGE as error:
            raise UnreadableError("the header is damaged") from error

    @classmethod
    def _from_header(cls, header: Dataset, peer: str) -> "Arrival":
        for keyword in ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID"):
            if not 0 < len(text(header, keyword)) <= LONGEST_UID or "\\" in text(header, keyword):
                raise UnreadableError(f"{keyword} is missing or invalid")
        study_uid, patient_id = text(header, "StudyInstanceUID"), text(header, "PatientID")
        patient = [patient_id, text(header, "IssuerOfPatientID")]
        if not patient_id:
            patient += [text(header, "PatientName"), text(header, "PatientBirthDate")]
        identity = json.dumps([peer, study_uid, *patient])
        return cls(
            peer=peer,
            study_identity=hashlib.sha256(identity.encode()).hexdigest(),
            study_uid=study_uid,
            sop_uid=text(header, "SOPInstanceUID"),
            patient_id=patient_id[:LONGEST_TEXT],
            patient_name=text(header, "PatientName")[:LONGEST_TEXT],
            accession=text(header, "AccessionNumber")[:LONGEST_TEXT],
            taken_at=taken_at(header),
            is_image=is_image_class(text(header, "SOPClassUID")),
            is_own_result=is_own_result(header),
        )
