"""The real sops, with an age key of its own."""

import functools
import subprocess

import pyrage

from pilotage.programs import Package, Program, provide

SOPS = Program(Package("go-sops", "3.13.1"), (3, 11), ("--version", "--disable-version-check"))


@functools.cache
def _program():
    return provide("sops", SOPS)


class Sops:
    def __init__(self, folder):
        identity = pyrage.x25519.Identity.generate()
        self.folder, self.age_key, self.recipient = folder, str(identity), str(identity.to_public())
        self.config = {"age_key": self.age_key}

    def encrypt(self, text, *flags, name="secrets.yaml"):
        """Return the encrypted file. Its name gives the format."""
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        recipients = [] if {"--age", "--config"} & set(flags) else ["--age", self.recipient]
        command = [_program(), "--encrypt", *recipients, *flags, name]
        done = subprocess.run(command, cwd=self.folder, env={"HOME": str(self.folder)}, capture_output=True, timeout=60)
        (self.folder / name).unlink()
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()
