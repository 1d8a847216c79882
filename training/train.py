"""Train a network on a prepared corpus. For several GPUs, start it with `accelerate launch`."""

from pathlib import Path
from typing import Annotated

import typer

from mdt_a2g import console
from mdt_a2g.training.recipe import read_recipe
from mdt_a2g.training.trainer import Trainer

EMBEDDED = Path(__file__).with_name("recipes") / "embedded.toml"
app = console.new_app()


@app.command(help=__doc__)
def main(
    prepared: Path,
    output: Annotated[Path, typer.Option("-o", help="The run's folder; a run in it is resumed.")],
    recipe: console.RecipeOption = EMBEDDED,
    changes: console.Changes = None,
) -> None:
    Trainer(read_recipe(recipe, changes or []), prepared, output).train()


if __name__ == "__main__":
    console.run(app)
