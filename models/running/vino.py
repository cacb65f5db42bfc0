"""OpenVINO, which otherwise reports each import and conversion to its makers."""

import sys

# With this package hidden, its converter uses a stub that sends nothing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

__all__ = ["openvino"]
