"""The 75-joint skeleton, its rotations and kinematics, and BVH files."""
