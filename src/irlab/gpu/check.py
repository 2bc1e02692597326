"""Everything that `irlab gpu-check` compiles and runs."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product

import irlab
from irlab.banks.fragments import MATRIX_COUNTS
from irlab.gpu import matmul, transpose
from irlab.gpu.device import GpuUnavailable, WrongResult, find_device
from irlab.gpu.fragments import dump_fragments, fragments_kernel
from irlab.gpu.kernel import Kernel
from irlab.gpu.patterns import patterns_for
from irlab.gpu.probes import INSTRUCTIONS, Instruction, probe
from irlab.gpu.recording import Recording

TARGETS = (75, 80, 90)
DUMPS = list(product(MATRIX_COUNTS, (False, True)))

Task = tuple[str, Callable[[], None]]
Progress = Callable[[Sequence[Task]], Iterable[Task]]


def all_kernels() -> list[Kernel]:
    return [
        *(instruction.kernel for instruction in INSTRUCTIONS),
        *(fragments_kernel(*dump) for dump in DUMPS),
        transpose.COPY_KERNEL,
        *(transpose.transpose_kernel(layout) for layout in (None, *transpose.LAYOUTS.values())),
        *(matmul.matmul_kernel(*variant) for variant in product(matmul.LAYOUTS.values(), matmul.STAGES)),
    ]


def record(progress: Progress = iter) -> Recording:
    """Run every kernel. A part that this GPU cannot run is noted, and the rest goes on."""
    device = find_device()
    recording = Recording(device, datetime.date.today().isoformat(), irlab.__version__)

    def run_probes(instruction: Instruction) -> None:
        device.require(instruction.kernel.arch, instruction.op)
        for name, addresses in patterns_for(instruction):
            width, op = instruction.bytes_per_lane, instruction.op
            recording.probes.append(probe(addresses, width, op, transpose=instruction.transpose, name=name))

    tasks: list[Task] = [
        *((str(instruction), partial(run_probes, instruction)) for instruction in INSTRUCTIONS),
        ("ldmatrix dump", lambda: recording.fragments.extend(dump_fragments(*dump) for dump in DUMPS)),
        ("transpose", lambda: recording.transposes.extend(transpose.time_transposes())),
        ("matmul", lambda: recording.matmuls.extend(matmul.time_matmuls())),
    ]
    for _, task in progress(tasks):
        try:
            task()
        except GpuUnavailable as reason:
            if not recording.probes:
                raise  # even the simplest kernel does not run
            if str(reason) not in recording.skipped:
                recording.skipped.append(str(reason))
        except WrongResult as reason:
            recording.wrong.append(str(reason))
    return recording
