import click


@click.command()
def init() -> None:
    raise NotImplementedError


@click.command()
def test() -> None:
    raise NotImplementedError
