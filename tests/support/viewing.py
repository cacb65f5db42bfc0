"""Chromium, looking at studies in OHIF."""

import re
from base64 import b64decode
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.browser import ANALYSIS_MS, OFFLINE
from tests.support.ohif import ohif_server
from tests.support.servers import program, wait_for

VIEWPORT = "cornerstone.getEnabledElements()[0].viewport"
# OHIF may paint an image before it has attached the report's boxes, and then shows them only at
# the next paint, such as a zoom. Overlays follow the image by a frame.
REPAINT = f"""async () => {{
  const viewport = {VIEWPORT};
  await new Promise((done) => {{
    viewport.element.addEventListener("CORNERSTONE_IMAGE_RENDERED", done, {{ once: true }});
    viewport.render();
  }});
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}}"""
COARSE = (64, 64)


class Viewer:
    """`complaints` gathers script errors, and requests to other origins, which are aborted."""

    def __init__(self, browser, url):
        self.complaints = []
        self.page = page = browser.new_page(
            base_url=url, viewport={"width": 1100, "height": 700}, service_workers="block"
        )
        page.set_default_timeout(ANALYSIS_MS)
        page.add_init_script("""localStorage.shownTours = '["basicViewerTour"]'""")
        page.context.route(re.compile(f"^(?!{re.escape(url)}/)"), self._abort)
        page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.pane = page.locator("[data-cy=viewport-pane]")

    def _abort(self, route):
        self.complaints.append(f"a request to {route.request.url}")
        route.abort()

    def open_study(self, image):
        self.page.goto(f"/viewer?StudyInstanceUIDs={image.StudyInstanceUID}")
        self.wait_until_shown(image)

    def open_series(self, words):
        self.page.locator("[data-cy^=study-browser-thumbnail]").filter(has_text=words).dblclick()

    def stack(self):
        """The SOP UIDs that can be scrolled through, in order."""
        images = self.page.evaluate(f"{VIEWPORT}.getImageIds()")
        return [re.search("/instances/([0-9.]+)", image)[1] for image in images]

    def wait_until_shown(self, image):
        """By the canvas's pixels, which only correlate: the viewer picks its own window."""
        expected = Image.fromarray(image.pixel_array).convert("L").resize(COARSE)

        def is_shown():
            canvas = self._canvas()
            seen = canvas.crop(_fitted(image, canvas.size)).resize(COARSE)
            return np.ptp(seen) and np.corrcoef(np.ravel(seen), np.ravel(expected))[0, 1] > 0.97

        wait_for(is_shown)

    def boxes_on(self, image):
        """What is drawn over the image, each as [x0, y0, x1, y1] in the image's own pixels."""
        self.page.evaluate(REPAINT)
        left, top, right, _ = _fitted(image, self._canvas().size)
        lines = self.pane.locator(".svg-layer polyline").evaluate_all(
            "lines => lines.map(line => [...line.points].map(point => [point.x, point.y]))"
        )
        lines = [(np.array(line) - (left, top)) * image.Columns / (right - left) for line in lines]
        return [[*line.min(axis=0), *line.max(axis=0)] for line in lines]

    def _canvas(self):
        address = self.pane.locator("canvas").evaluate("canvas => canvas.toDataURL()")
        return Image.open(BytesIO(b64decode(address.partition(",")[2]))).convert("L")


def _fitted(image, canvas_size):
    """Where an image lies once it is fitted to the canvas."""
    canvas, size = np.array(canvas_size), np.array([image.Columns, image.Rows])
    shown = size * min(canvas / size)
    return (*(canvas - shown) / 2, *(canvas + shown) / 2)


@contextmanager
def ohif_viewer(orthanc):
    # Without a graphics card, WebGL needs the software renderer.
    flags = [*OFFLINE, "--enable-unsafe-swiftshader"]
    with (
        ohif_server(orthanc) as url,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=flags) as browser,
    ):
        yield Viewer(browser, url)
