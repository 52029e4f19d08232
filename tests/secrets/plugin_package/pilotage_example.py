"""One of each thing that a package can add to Pilotage."""

from pathlib import Path
from urllib.parse import quote

from pydantic import Field

from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Output, Provider
from pilotage.secrets.references import Address, MissingSecretError, Reference
from pilotage.secrets.strategy import Strategy
from pilotage.secrets.substitution import SubstitutionType


class FolderSettings(Settings):
    folder: str = Field(title="Folder", description="It has a file for each value.")


class FolderConnector(Connector[FolderSettings]):
    name = "folder"
    title = "Folder of files"
    settings_model = FolderSettings
    address_help = "The path is a file's name, such as db-password. There is no key."

    def read(self, addresses):
        files = self._files()
        missing = MissingSecretError("The folder has no such file. Add it.")
        return {each: files[each.path].read_bytes() if each.path in files else missing for each in addresses}

    def names(self, path=""):
        return [Address(path=name) for name in sorted(self._files())]

    def check(self):
        return f"Files in the folder: {len(self._files())}."

    def _files(self):
        return {file.name: file for file in Path(self.settings.folder).iterdir() if file.is_file()}


class DatabaseOptions(Options):
    host: str = Field(title="Host", description="The database's host name.")


class DatabaseUrl(Provider[DatabaseOptions]):
    name = "database-url"
    title = "PostgreSQL URL"
    options_model = DatabaseOptions
    usual_strategy = "env"
    required = ("username", "password")

    def keys_for(self, inputs):
        return ["url"]

    def build(self, inputs):
        login = ":".join(quote(inputs[name], safe="") for name in self.required)
        return Output({"url": f"postgresql://{login}@{self.options.host}".encode()})


class Reloader(Strategy[Options]):
    name = "reloader"
    title = "Signal on change"
    actions = ("signal",)

    def call(self, action, args, delivery, target):
        target.annotate(f"example.com/{action}", " ".join([delivery.secret_name, *args]))


class FileOptions(Options):
    file: str = Field(title="File", description="The name of the file that holds the value.")


class FileSubstitution(SubstitutionType[FileOptions]):
    name = "file"
    title = "File in a folder"
    options_model = FileOptions

    def reference(self):
        return Reference(type="folder", address=Address(path=self.options.file))
