"""Install what the checks need, into .venv and .envs, and run them. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVS = ROOT / ".envs"
TORCH = "torch==2.13.0"  # the version that the checks are kept green on
BLENDERS = {"4.5": "3.11", "5.2": "3.13"}  # each version of bpy has its own Python


def run(*command: str | Path) -> None:
    if code := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(code)


def program(environment: Path, name: str) -> Path:
    return environment / ("Scripts" if os.name == "nt" else "bin") / name


def from_conda_forge(folder: Path, package: str) -> bool:
    if not folder.exists() and shutil.which("micromamba"):
        run("micromamba", "create", "--quiet", "--yes", "-c", "conda-forge", "-p", folder, package)
    return folder.exists()


def find_python(version: str) -> str | Path | None:
    if sys.version.startswith(f"{version}."):
        return sys.executable
    launcher = ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
    if shutil.which(launcher[0]):
        ask = [*launcher, "-c", "import sys; print(sys.executable)"]
        if found := subprocess.run(ask, capture_output=True, text=True).stdout.strip():
            return found
    folder = ENVS / f"python-{version}"
    return program(folder, "python") if from_conda_forge(folder, f"python={version}") else None


def install_blenders(pip: list[str | Path]) -> None:
    """Each alone in its environment, or a wheel missing from the zip would go unseen."""
    for blender, version in BLENDERS.items():
        environment = ENVS / f"bpy-{blender}"
        if python := find_python(version):
            run(python, "-m", "venv", "--without-pip", environment)
            run(*pip, "--python", environment, "install", "--no-compile", f"bpy=={blender}.*")
        else:
            print(f"Skipping Blender {blender}: it needs Python {version}, or micromamba.")


def main() -> None:
    tools = ROOT / ".venv"
    if not tools.exists():
        venv.create(tools, with_pip=True)
    pip: list[str | Path] = [program(tools, "python"), "-m", "pip", "--quiet"]
    run(*pip, "install", TORCH, "--editable", ".[dev]")
    install_blenders(pip)
    if sys.platform == "linux":
        from_conda_forge(ENVS / "vulkan", "mesa-lavapipe")  # runs WebGPU with no GPU

    run(program(tools, "ruff"), "check")
    run(program(tools, "ruff"), "format", "--check")
    run(program(tools, "mypy"))
    run(program(tools, "lint-imports"))
    run(program(tools, "pytest"), *sys.argv[1:])


if __name__ == "__main__":
    main()
