from apps.secrets.models.connector import Connector, ConnectorGrant, StoredValue
from apps.secrets.models.manager import Injection, Manager, Provider, Secret
from apps.secrets.models.use import Use

__all__ = ["Connector", "ConnectorGrant", "Injection", "Manager", "Provider", "Secret", "StoredValue", "Use"]
