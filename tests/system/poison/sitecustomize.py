"""Python runs this at start. It makes a worker's process die or hang on marked images."""

import os
import sys
import time
import types

if "--multiprocessing-fork" in sys.orig_argv:

    class Analyser:
        """Without the networks, each of the many restarts takes a second instead of five."""

        def __init__(self, gpu, **_):
            gpus = int(os.environ.get("PRETENDED_GPUS", 0))
            assert str(gpu) != os.environ.get("BROKEN_GPU")
            self.hardware = types.SimpleNamespace(lanes=2, gpus=gpus, gpu=gpu)

        def warm_up(self):
            pass

        leave_cores_to_networks = warm_up

        def analyse(self, encoded, **_):
            from pipelines.analysis import Analysis
            from pipelines.results import ImageResult, Status

            if b"CRASHES" in encoded:
                os.kill(os.getpid(), 9)
            if b"HANGS" in encoded:
                time.sleep(3600)
            return Analysis(ImageResult(Status.SKIPPED, "too small"))

    sys.modules["pipelines.analyser"] = types.SimpleNamespace(Analyser=Analyser)
