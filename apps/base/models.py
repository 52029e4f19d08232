import uuid

from django.db import models


class Installation(models.Model):
    """The one row that identifies this Pilotage and holds its keys, sealed with the master key."""

    identity = models.UUIDField(default=uuid.uuid4, editable=False)
    sealed_keys = models.BinaryField()

    def __str__(self) -> str:
        return str(self.identity)


class Blob(models.Model):
    """Encrypted content, named by a keyed hash so that equal content is stored once."""

    name = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
