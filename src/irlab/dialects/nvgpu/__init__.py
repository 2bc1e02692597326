"""The nvgpu dialect: NVIDIA's tensor-core and asynchronous-copy instructions."""
