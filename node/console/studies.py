from collections.abc import Mapping
from io import BytesIO

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from PIL import Image as Pillow
from starlette.datastructures import FormData

from models.errors import InputError
from node.administering.actions import ACTIONS
from node.administering.studies import PAGE, day_of, dossier, find_studies
from node.console.guard import RowId, TheForm, TheStore, TheUser
from node.console.rendering import page
from node.storage.store import Store
from node.storage.tables import UPLOADS, Image
from pipelines.drawing import onto_drawing
from pipelines.results import ImageResult

router = APIRouter()


@router.get("/studies")
def search(
    request: Request,
    store: TheStore,
    q: str = "",
    day: str = "",
    flagged: bool = False,
    before: int = 0,
) -> Response:
    found = find_studies(store, q, day_of(day) if day else None, flagged, max(before, 0))
    older = (
        request.url.include_query_params(before=found[-1].study.id).query
        if len(found) == PAGE
        else None
    )
    return page(request, "studies", found=found, q=q, day=day, flagged=flagged, older=older)


@router.get("/studies/{study_id}")
def show(request: Request, store: TheStore, study_id: RowId) -> Response:
    return study_page(request, store, study_id)


@router.post("/studies/{study_id}")
def act(
    request: Request, store: TheStore, study_id: RowId, user: TheUser, form: TheForm
) -> Response:
    if (action := ACTIONS.get(str(form.get("action")))) is None:
        raise HTTPException(404, "There is no such action.")
    try:
        notice = action(store, study_id, user)
    except InputError as error:
        return study_page(request, store, study_id, 400, problem=str(error))
    return study_page(request, store, study_id, notice=notice)


@router.get("/images/{image_id}/preview.jpg")
def preview(store: TheStore, image_id: RowId) -> Response:
    with store.database.reading() as session:
        if not (file := session.get_one(Image, image_id).drawing_file):
            raise HTTPException(404, "This image has no preview.")
    Pillow.fromarray(np.load(store.spool.path(file))).save(buffer := BytesIO(), "JPEG", quality=92)
    return Response(buffer.getvalue(), media_type="image/jpeg")


def study_page(
    request: Request,
    store: Store,
    study_id: int,
    status: int = 200,
    typed: Mapping[int, FormData] | None = None,
    **said: str,
) -> Response:
    """`typed` is refused feedback, by image, so that the user need not draw it again."""
    found = dossier(store, study_id)
    results = {i.id: ImageResult.from_json(i.result) for i in found.images if i.result}
    scales = {n: onto_drawing(result.size).scale for n, result in results.items() if result.size}
    is_upload = found.study.peer == UPLOADS
    return page(
        request,
        "study",
        status,
        it=found,
        results=results,
        scales=scales,
        is_upload=is_upload,
        typed=typed or {},
        **said,
    )
