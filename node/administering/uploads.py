"""Takes in an image that a user wants to try. A worker analyses it, and nothing is sent."""

from io import BytesIO

from sqlalchemy import select

from models.errors import InputError
from node.logs import cause
from node.receiving.arrival import Arrival
from node.receiving.incoming import spool_whole
from node.receiving.intake import Intake, TooManyImagesError
from node.storage.audit import Happened, record
from node.storage.store import Store
from node.storage.tables import UPLOADS, Study
from node.wrapping import wrapped
from pipelines.reading.problems import UnreadableError
from pipelines.reading.raster import decode_raster
from pipelines.reading.reader import opened


def take_upload(store: Store, content: bytes, user: str) -> int:
    """Return its study's number."""
    try:
        with opened(content) as (file, is_dicom):
            if not is_dicom:
                wrapped(decode_raster(file)).save_as(buffer := BytesIO(), enforce_file_format=True)
                content = buffer.getvalue()
            arrival = Arrival.of(BytesIO(content), UPLOADS)
        if arrival.is_own_result:
            raise UnreadableError("it is one of Hairline's own results")
        if not arrival.is_image:
            raise UnreadableError("it is no radiograph")
        intake = Intake(store)
        intake.admit(arrival, spool_whole(store, content), UPLOADS)
        intake.end_transfers(UPLOADS)
    except (UnreadableError, TooManyImagesError) as error:
        raise InputError(f"That file cannot be tried: {error}.") from error
    except OSError as error:
        raise InputError(f"That file cannot be kept: {cause(error)}.") from error
    with store.database.writing() as session:
        study_id = session.scalar(select(Study.id).filter_by(identity=arrival.study_identity))
        if study_id is None:
            raise InputError("That file cannot be tried: it is one of Hairline's own results.")
        record(session, Happened.ADMIN, "uploaded an image to try", study_id, user)
    return study_id
