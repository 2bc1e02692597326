import json
from dataclasses import replace

import pytest

from irlab import gpu
from irlab.gpu.patterns import patterns_for
from irlab.gpu.probes import INSTRUCTIONS
from irlab.gpu.report import report

RECORDINGS = gpu.bundled_recordings()
each_recording = pytest.mark.parametrize(
    "recording", RECORDINGS, ids=lambda recording: recording.device.name
)


@each_recording
def test_the_model_agrees_with_the_recorded_hardware(recording):
    assert recording.passed and not recording.skipped and len(recording.fragments) == 6
    assert len(recording.probes) == sum(
        len(patterns_for(instruction)) for instruction in INSTRUCTIONS
    )
    for probe in recording.probes:
        if probe.instruction.op in (
            "load",
            "store",
        ):  # one cycle for each wavefront, and at least one for each group
            assert round(probe.cycles) == max(probe.predicted, 32 // probe.group_size), probe


@each_recording
def test_a_recording_survives_saving_and_names_its_device(recording, tmp_path):
    (tmp_path / "saved.json").write_text(recording.to_json())
    assert gpu.Recording.load(tmp_path / "saved.json") == recording
    assert report(recording).startswith(f"Measured on {recording.device.name}")


def test_a_disagreement_fails_the_check_and_is_printed():
    recording = RECORDINGS[0]
    slow = replace(
        recording.probes[5],
        name="odd one out",
        elapsed=[3 * cycles for cycles in recording.probes[5].elapsed],
    )
    spoiled = replace(recording, probes=[*recording.probes, slow])
    assert (
        not spoiled.passed and "differs: 1" in report(spoiled) and "odd one out" in report(spoiled)
    )


def test_a_gpu_with_slower_shared_memory_is_calibrated():
    probes = [
        replace(probe, elapsed=[2 * cycles for cycles in probe.elapsed])
        for probe in RECORDINGS[0].probes
    ]
    assert replace(RECORDINGS[0], probes=probes).verdicts() == RECORDINGS[0].verdicts()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1", "line 1"),
        ("{}", "it has no 'format'"),
        (json.dumps({"format": "irlab-gpu-recording", "version": 2}), "newer irlab"),
    ],
)
def test_another_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(gpu.RecordingError, match=cause):
        gpu.Recording.load(tmp_path / "other.json")
