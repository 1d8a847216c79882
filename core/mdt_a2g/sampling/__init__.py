"""The noise schedule and the samplers, for any denoiser."""
