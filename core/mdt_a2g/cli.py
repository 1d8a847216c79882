"""The `mdt-a2g` command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer
from tqdm import tqdm
from typer import Option

from mdt_a2g import console
from mdt_a2g.batch import Batch, Outputs
from mdt_a2g.errors import InputError
from mdt_a2g.files import version_of
from mdt_a2g.generate import Progress, align, generate
from mdt_a2g.lines import Line, read_lines
from mdt_a2g.runtime.model import Device, load_model
from mdt_a2g.sampling.samplers import Sampler
from mdt_a2g.speech.audio import Speech
from mdt_a2g.speech.transcript import write_textgrid

app = console.new_app()
ModelOption = Annotated[Path | None, Option(help="A model file; else the embedded one.")]


@app.command("generate")
def generate_command(
    speech: Annotated[Path, typer.Argument(help="A sound or movie file, a folder, or a CSV.")],
    output: Annotated[Path, Option("-o", "--output", help="A .bvh file, or a folder for many.")],
    transcript: Annotated[Path | None, Option(help="Text, TextGrid, SRT, VTT or JSON.")] = None,
    style: Annotated[str, Option(help="See `mdt-a2g info`.")] = "",
    emotion: Annotated[str, Option(help="See `mdt-a2g info`.")] = "",
    seed: Annotated[int | None, Option(help="0 for a file; in a batch, from each name.")] = None,
    energy: Annotated[float, Option(help="0 is restrained, 2 theatrical.")] = 1.0,
    trigger_words: Annotated[bool, Option(help='Wave on "hello", and the like.')] = True,
    stay_in_place: Annotated[bool, Option(help="Plant the feet of a model that steps.")] = True,
    sampler: Literal["ddim", "scaling-aware", "ddpm"] | None = None,
    steps: Annotated[int | None, Option(help="DDIM's network calls.")] = None,
    skip: Annotated[int | None, Option(help="The N of the scaling-aware 1:N.")] = None,
    scale: Annotated[float | None, Option(help="The scale of the paper's Eq. 8.")] = None,
    guidance: Annotated[float | None, Option(help="Above 1 strengthens style and emotion.")] = None,
    model: ModelOption = None,
    device: Device = "auto",
) -> None:
    """Turn speech into a BVH file of gestures."""
    loaded = load_model(model, device)
    chosen = {"method": sampler, "steps": steps, "skip": skip, "scale": scale, "guidance": guidance}
    perform = partial(
        generate,
        energy=energy,
        trigger_words=trigger_words,
        stay_in_place=stay_in_place,
        sampler=_changed(loaded.manifest.sampler, chosen),
        model=loaded,
    )
    if not speech.is_dir() and speech.suffix.lower() not in (".csv", ".tsv"):
        _check_output(output, ".bvh", speech, transcript)
        with _progress_bar() as bar:
            motion = perform(
                speech, transcript, style=style, emotion=emotion, seed=seed or 0, progress=bar
            )
        motion.save(output)
        return
    if transcript:
        raise InputError("In a batch each transcript lies beside its recording; drop --transcript")

    def make(line: Line, outputs: Outputs) -> None:
        motion = perform(
            line.audio, line.transcript, style=line.style, emotion=line.emotion, seed=line.seed
        )
        motion.save(outputs["bvh"])

    lines = read_lines(speech, seed=seed, style=style, emotion=emotion)
    settings = f"{energy, trigger_words, stay_in_place, chosen} {version_of(loaded.file.path)}"
    sources = [speech, loaded.file.path]
    if not Batch(lines, output, ["bvh"], sources, settings, output / "report.csv").run(make):
        raise typer.Exit(1)


@app.command("align")
def align_command(
    speech: Path,
    transcript: Annotated[Path, Option(help="Text, TextGrid, SRT, VTT or JSON.")],
    output: Annotated[Path, Option("-o", "--output", help="A .TextGrid file.")],
) -> None:
    """Write the time of each word of a transcript."""
    _check_output(output, ".TextGrid", speech, transcript)
    with _progress_bar() as progress:
        recording = Speech.load(speech)
        write_textgrid(align(recording, transcript, progress), recording.seconds, output)


@app.command("info")
def info_command(model: ModelOption = None) -> None:
    """List a model's styles, emotions, gestures and licence."""
    manifest = load_model(model).manifest
    print(f"Model: {manifest.name}\nLicence: {manifest.licence}\nData: {manifest.credits}\nStyles:")
    print(*(f"  {style.name}: {style.description}" for style in manifest.styles), sep="\n")
    print("Emotions:", ", ".join(manifest.emotions))
    print("Gestures:", ", ".join(gesture.name for gesture in manifest.gestures) or "none")


def _changed(sampler: Sampler, chosen: Mapping[str, object]) -> Sampler:
    given = {name: value for name, value in chosen.items() if value is not None}
    try:
        return msgspec.convert(msgspec.to_builtins(sampler) | given, Sampler)
    except msgspec.ValidationError as error:
        raise InputError(f"The sampler's settings are out of range: {error}") from error


def _check_output(output: Path, suffix: str, *inputs: Path | None) -> None:
    if output.suffix.lower() != suffix.lower():
        raise InputError(f"The output must be a {suffix} file, not {output}")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten")


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    shape = "{desc:12} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1, bar_format=shape, leave=False, disable=None) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=fraction == 0)
            bar.update(fraction - bar.n)

        yield show


def main() -> None:
    console.run(app)
