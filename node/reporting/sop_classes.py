"""The SOP class of each kind of result."""

from pydicom import uid

from node.configuration.destinations import Layout, ResultKind

RESULT_CLASSES = {
    ResultKind.CAPTURE: uid.SecondaryCaptureImageStorage,
    ResultKind.PRESENTATION_STATE: uid.GrayscaleSoftcopyPresentationStateStorage,
    ResultKind.SEGMENTATION: uid.SegmentationStorage,
}
REPORT_CLASSES = {
    Layout.VIEWER: uid.ComprehensiveSRStorage,
    Layout.IHE_AIR: uid.Comprehensive3DSRStorage,
}
