"""The skeleton, its rotations and files, clean-up and retargeting."""
