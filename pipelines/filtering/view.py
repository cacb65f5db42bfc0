"""What the pixels show, as the view network sees it."""

import math
from dataclasses import dataclass

from models.anatomy import Projection, Region
from models.bundles.bundle import ViewBundle
from models.hardware import Hardware
from models.networks.inputs import whole_view
from models.networks.views import FLAGS, Subject, ViewOutputs
from models.picture import Picture
from models.running.runner import Runner

LEAST_ZOOM, MOST_ZOOM = 0.7, 4.0


@dataclass(frozen=True)
class View:
    subject: Subject
    limb_probability: float
    strangeness: float
    region: Region
    projection: Projection
    cast: bool
    hardware: bool
    hip_stem: bool
    inverted: bool
    zoom: float
    """How much larger the anatomy is than on a whole 35 x 43 cm plate."""


class ViewClassifier:
    def __init__(self, bundle: ViewBundle, hardware: Hardware) -> None:
        self.bundle = bundle
        # Its zoom places other networks' crops, so its rounding noise would move their scores.
        self._run = Runner(bundle.network, hardware.in_full_precision())

    def outputs(self, picture: Picture) -> ViewOutputs:
        """The mean over the picture and its mirror image, so that both get the same answer."""
        pixels = whole_view(picture, self.bundle.manifest.long_side)
        return ViewOutputs.decode(self._run([pixels, pixels[:, ::-1]]).mean(dim=0, keepdim=True))

    def classify(self, picture: Picture) -> View:
        outputs = self.outputs(picture)
        flags = dict(zip(FLAGS, (outputs.flags[0] > 0).tolist(), strict=True))
        return View(
            subject=list(Subject)[outputs.subject.argmax()],
            limb_probability=float(
                outputs.subject.softmax(dim=1)[0, list(Subject).index(Subject.LIMB)]
            ),
            strangeness=float(self.bundle.network.strangeness(outputs.descriptor)),
            region=list(Region)[outputs.region.argmax()],
            projection=list(Projection)[outputs.projection.argmax()],
            cast=flags["cast"],
            hardware=flags["hardware"] or flags["hip_stem"],
            hip_stem=flags["hip_stem"],
            inverted=flags["inverted"],
            zoom=min(max(math.exp(float(outputs.log_zoom)), LEAST_ZOOM), MOST_ZOOM),
        )
