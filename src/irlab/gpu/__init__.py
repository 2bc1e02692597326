"""Real kernels that put the model to the test. CuPy is imported only when one runs."""

from irlab.gpu.device import GpuUnavailable, WrongResult, find_device, why_unavailable
from irlab.gpu.fragments import dump_fragments
from irlab.gpu.matmul import time_matmuls
from irlab.gpu.probes import probe
from irlab.gpu.recording import Recording, RecordingError, bundled_recordings
from irlab.gpu.transpose import time_transposes

__all__ = [
    "GpuUnavailable",
    "Recording",
    "RecordingError",
    "WrongResult",
    "bundled_recordings",
    "dump_fragments",
    "find_device",
    "probe",
    "time_matmuls",
    "time_transposes",
    "why_unavailable",
]
