import click


@click.command()
def build() -> None:
    raise NotImplementedError
