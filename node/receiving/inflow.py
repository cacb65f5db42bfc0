"""Leads an association's C-STORE data sets to the spool, instead of into pynetdicom's memory.

In each one's place, pynetdicom gets a ticket. The request's handler hands that back, so it can
never be given another request's file.
"""

import uuid
from contextlib import suppress
from io import BytesIO

from pydicom import Dataset
from pynetdicom.association import Association
from pynetdicom.dsutils import create_file_meta, decode, encode_file_meta
from pynetdicom.pdu import P_DATA_TF

from node.receiving.incoming import Incoming, Spooled
from node.storage.store import Store
from pipelines.reading.problems import UnreadableError

IS_COMMAND, IS_LAST = 0b01, 0b10
C_STORE_REQUEST, NO_DATA_SET = 0x0001, 0x0101
PREAMBLE = bytes(128) + b"DICM"


class Inflow:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._command = bytearray()
        self._current: Incoming | Exception | None = None
        self._finished: dict[bytes, Spooled | Exception] = {}

    def divert(self, association: Association, pdu: P_DATA_TF) -> None:
        for item in pdu.presentation_data_value_items:
            fragment = memoryview(item.presentation_data_value or b"")
            control, data = fragment[0], fragment[1:]
            if control & IS_COMMAND:
                self._command += data
                if control & IS_LAST:
                    self._begin(association, item.presentation_context_id)
            elif self._current is not None:
                ticket = self._take(data, is_last=bool(control & IS_LAST))
                item.presentation_data_value = bytes([control]) + ticket

    def redeem(self, ticket: bytes) -> Spooled:
        """Raises what kept the object from being written."""
        outcome = self._finished.pop(ticket, None) or UnreadableError("the request has no data set")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        """Remove what nobody was told is stored."""
        self._give_up(None)
        for outcome in self._finished.values():
            if isinstance(outcome, Spooled):
                self._store.spool.discard(outcome.file)

    def _begin(self, association: Association, context_id: int | None) -> None:
        encoded, self._command = BytesIO(self._command), bytearray()
        self._give_up(None)
        command = decode(encoded, True, True)
        if command.CommandField == C_STORE_REQUEST and command.CommandDataSetType != NO_DATA_SET:
            try:
                self._current = Incoming(self._store, _file_start(command, association, context_id))
            except Exception as error:  # noqa: BLE001 - the handler answers with it
                self._give_up(error)

    def _take(self, data: memoryview, is_last: bool) -> bytes:
        ticket = uuid.uuid4().bytes if is_last else b""
        try:
            if isinstance(self._current, Incoming):
                self._current.write(data)
                if is_last:
                    self._finished[ticket], self._current = self._current.finish(), None
        except Exception as error:  # noqa: BLE001 - the handler answers with it
            self._give_up(error)
        if is_last and isinstance(self._current, Exception):
            self._finished[ticket], self._current = self._current, None
        return ticket

    def _give_up(self, why: Exception | None) -> None:
        unfinished, self._current = self._current, why
        if isinstance(unfinished, Incoming):
            with suppress(OSError):  # Retention removes a file that no row names.
                unfinished.discard()


def _file_start(command: Dataset, association: Association, context_id: int | None) -> bytes:
    (context,) = (each for each in association.accepted_contexts if each.context_id == context_id)
    meta = create_file_meta(
        sop_class_uid=command.AffectedSOPClassUID,
        sop_instance_uid=command.AffectedSOPInstanceUID,
        transfer_syntax=context.transfer_syntax[0],
    )
    return PREAMBLE + encode_file_meta(meta)
